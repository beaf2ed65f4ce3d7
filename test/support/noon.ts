/** A time zone in which it is now about noon, so that no day ends during a test. */
export function zoneAtNoon() {
  const west = new Date().getUTCHours() - 12;
  return `Etc/GMT${west < 0 ? "" : "+"}${west}`;
}
