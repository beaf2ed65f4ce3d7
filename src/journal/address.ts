import { LoopwrightError } from "./errors.js";

const SECRET_PARAMETER = /(password|passwd|pwd)$/i;

export const isPostgres = (store: string): boolean => /^postgres(ql)?:\/\//i.test(store);

/** Whether it was meant for a server, if in quotes, as JDBC or libpq would have it, or with no scheme. No folder is named so. */
export const isAddress = (store: string): boolean =>
  /[a-z0-9]{2}:\/\/|^\W*postgres(ql)?:|(^|[\s;])(host|dbname|password)\s*=|^[^\s/\\:]+:[^\\/][^\s@]*@/i.test(store);

/** An @ after the host means that a password had a / ? or # in it, and that part of it was read as something else. */
function parse(address: string): URL | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && !url.hash && !`${url.pathname}${url.search}`.includes("@") ? url : undefined;
}

export function checkAddress(address: string): void {
  if (parse(address)) return;
  throw new LoopwrightError(
    "INVALID_OPTION",
    "The store's URL cannot be read. Write postgres://user:password@host:5432/database, with any of / ? # @ % in a name or password percent-encoded.",
  );
}

/** A store as it may be printed: a URL loses its password. */
export function shownStore(store: string): string {
  const scheme = /^[a-z][a-z0-9+.-]+:\/\//i.exec(store)?.[0];
  if (scheme === undefined) return isAddress(store) ? "…" : store;
  const url = parse(store);
  if (!url) return `${scheme}…`;
  url.password = "";
  for (const name of [...url.searchParams.keys()]) if (SECRET_PARAMETER.test(name)) url.searchParams.delete(name);
  return url.href;
}

/** The passwords in a URL, as they are written there. */
export function passwordsIn(address: string): string[] {
  const url = parse(address);
  const given = [...(url?.searchParams ?? [])].filter(([name]) => SECRET_PARAMETER.test(name));
  return [url?.password ?? "", ...given.map(([, value]) => value)].filter(Boolean);
}
