/** The path of a run's top-level task. */
export const ROOT = "";

/** A step is identified by its path of names. A slash inside a name is escaped, so it makes no level. */
export function childPath(parent: string, name: string): string {
  const escaped = name.includes("%") || name.includes("/") ? name.replaceAll("%", "%25").replaceAll("/", "%2F") : name;
  return parent === ROOT ? escaped : `${parent}/${escaped}`;
}

/** The paths of the tasks around a step, innermost first, ending with the root. */
export function ancestors(path: string): string[] {
  const found: string[] = [];
  for (let at = path; at !== ROOT; found.push(at)) at = at.slice(0, Math.max(0, at.lastIndexOf("/")));
  return found;
}

export function isWithin(path: string, outer: string): boolean {
  return outer === ROOT || path === outer || path.startsWith(`${outer}/`);
}
