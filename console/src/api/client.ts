import { language } from "../words/language.js";
import { token } from "./session.js";
import type { Failure } from "./shapes.js";

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message = "",
    readonly status = 0,
  ) {
    super(message);
  }

  /** The same call may work a moment later. */
  get passes(): boolean {
    return this.code === "OFFLINE" || this.status === 429 || this.status >= 500;
  }
}

type Query = Record<string, string | number | boolean | undefined>;
const PATIENCE_MS = 30_000;

/** A path under the API, relative to the page. Each part is escaped. */
export function path(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `api/${parts.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}${search.size ? `?${search}` : ""}`;
}

export async function send(url: string, init: RequestInit = {}, bearer = token.get() ?? ""): Promise<Response> {
  if (/[^ -~]/.test(bearer)) throw new ApiError("UNAUTHENTICATED", "", 401);
  const headers = { authorization: `Bearer ${bearer}`, "accept-language": language(), ...init.headers };
  const response = await fetch(url, { ...init, headers }).catch(() => {
    throw new ApiError("OFFLINE");
  });
  if (response.ok) return response;
  const { error } = ((await response.json().catch(() => null)) ?? {}) as Partial<Failure>;
  // What is not worded by the service comes from a proxy in front of it.
  const otherwise = response.status === 413 ? "TOO_LARGE" : response.status >= 502 ? "OFFLINE" : "INTERNAL";
  throw new ApiError(error?.code ?? otherwise, error?.message, response.status);
}

export async function bodyOf<T>(response: Response): Promise<T> {
  return response.json().catch(() => {
    throw new ApiError("OFFLINE");
  });
}

export const get = async <T>(url: string): Promise<T> =>
  bodyOf(await send(url, { signal: AbortSignal.timeout(PATIENCE_MS) }));

export async function post<T>(url: string, body: unknown = {}, headers: Record<string, string> = {}): Promise<T> {
  const init = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) };
  return bodyOf(await send(url, { ...init, headers: { "content-type": "application/json", ...headers } }));
}

/** A link cannot carry the token, so the file is fetched and then handed to the browser. */
export async function download(url: string, name: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(url)).blob());
  link.download = name.split("/").at(-1) ?? name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");
