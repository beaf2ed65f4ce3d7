import { useMemo, useSyncExternalStore } from "react";

export interface Address {
  page: string;
  /** The request or the run. */
  id: string | undefined;
  query: URLSearchParams;
}

type Query = Record<string, string | undefined>;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function addressOf(hash: string): Address {
  const [, page, id, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { page: page || "inbox", id: id ? decoded(id) : undefined, query: new URLSearchParams(query) };
}

export function linkTo(page: string, id?: string, query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return `#/${page}${id === undefined ? "" : `/${encodeURIComponent(id.toWellFormed())}`}${search.size ? `?${search}` : ""}`;
}

/** Goes there without leaving an entry in the history. */
export function replaceAddress(hash: string): void {
  history.replaceState(null, "", hash);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** It may be ahead of what is drawn. */
export const presentAddress = (): Address => addressOf(location.hash);

/** The present address, with some of its query changed. */
export function linkWith(change: Query): string {
  const { page, id, query } = presentAddress();
  return linkTo(page, id, { ...Object.fromEntries(query), ...change });
}

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useAddress(): Address {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => addressOf(hash), [hash]);
}
