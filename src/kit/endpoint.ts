import { ToolFailure, type ToolFailureOptions } from "../harness/tool-contract.js";
import { codeOf, LoopwrightError } from "../journal/errors.js";
import { bearerHeader, neverConnected, readUpTo } from "../sources/http.js";

export interface EndpointOptions {
  /** What an error calls it: `"--gateway"`. */
  name: string;
  /** Of its failures. Default: `"HTTP"`. */
  code?: string;
  /** Sent as a bearer token, unless it is blank. */
  token?: string;
  /** The URL may have a query, as a webhook's often does. Default: false, so that `url` is safe to store. */
  allowsQuery?: boolean;
}

export interface EndpointReply {
  status: number;
  /** The status is a 2xx. */
  ok: boolean;
  /** Up to 2 MB of the body. */
  text: string;
  /** The body has no more than that. */
  isWhole: boolean;
  /** Undefined unless the body is whole, and JSON. */
  json: unknown;
  /** What to throw for a reply that cannot be used. Its status decides whether it may have happened, and is tried again. */
  failure(message: string, options?: ToolFailureOptions): ToolFailure;
}

const MAX_BYTES = 2 * 2 ** 20;
/**
 * The statuses that turn a request away. A 409 or a 423 may mean that its key is being worked on, a 424 that a part was
 * done, a redirect that all of it was, and a proxy's own, such as 499, that it gave up waiting.
 */
const REFUSED = [
  400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 412, 413, 414, 415, 417, 421, 422, 426, 428, 431, 451,
];
const NOT_NOW = [425, 429];

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * A JSON service that tools call. Redirects are not followed, and errors name only its host, since a webhook's path is
 * often its secret. With no whole reply, a request throws a `ToolFailure` that says whether it may have happened.
 */
export class Endpoint {
  /** With no slash at its end. */
  readonly url: string;
  readonly host: string;
  readonly #url: URL;
  readonly #code: string;
  readonly #headers: Record<string, string>;

  /** Throws `INVALID_OPTION` for a URL or a token that cannot be used. */
  constructor(url: string, { name, code = "HTTP", token, allowsQuery = false }: EndpointOptions) {
    const given = URL.canParse(url) ? new URL(url) : undefined;
    const hasExtra = given?.username || given?.password || (!allowsQuery && /[?#]/.test(given?.href ?? ""));
    if (!given || !/^https?:$/.test(given.protocol) || hasExtra) {
      const parts = allowsQuery ? "user or password" : "user, password or query";
      throw new LoopwrightError("INVALID_OPTION", `${name} must be an http or https URL with no ${parts}.`);
    }
    this.url = given.href.replace(/\/+$/, "");
    this.host = given.host;
    this.#url = given;
    this.#code = code;
    this.#headers = { accept: "application/json", ...bearerHeader(token, `The token for ${name}`) };
  }

  /** `path` goes after the URL's own, and may be empty. What is undefined in `query` is left out. */
  get(
    path: string,
    { signal, query = {} }: { signal: AbortSignal; query?: Readonly<Record<string, string | number | undefined>> },
  ): Promise<EndpointReply> {
    const url = this.#urlOf(path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return this.#request(url, { headers: this.#headers, signal }, false);
  }

  /** Sends JSON, with the call's key as `Idempotency-Key`. */
  post(path: string, body: unknown, { key, signal }: { key: string; signal: AbortSignal }): Promise<EndpointReply> {
    const headers = { ...this.#headers, "content-type": "application/json", "idempotency-key": key };
    return this.#request(this.#urlOf(path), { method: "POST", headers, body: JSON.stringify(body), signal }, true);
  }

  #urlOf(path: string): URL {
    const url = new URL(this.#url);
    if (path !== "") url.pathname = url.pathname.replace(/\/*$/, "/") + path;
    return url;
  }

  async #request(url: URL, init: RequestInit, isEffect: boolean): Promise<EndpointReply> {
    const code = this.#code;
    try {
      const response = await fetch(url, { ...init, redirect: "manual" });
      const { bytes, isWhole } = await readUpTo(response, MAX_BYTES);
      const { status, ok, headers } = response;
      const text = new TextDecoder().decode(bytes.subarray(0, MAX_BYTES));
      const uncertain = isEffect && !REFUSED.includes(status) && !NOT_NOW.includes(status);
      const retry = uncertain || status >= 500 || status === 408 || NOT_NOW.includes(status);
      const sorted = { code, uncertain, retry, retryAfter: headers.get("retry-after") };
      const failure: EndpointReply["failure"] = (message, own) => new ToolFailure(message, { ...sorted, ...own });
      return { status, ok, text, isWhole, json: isWhole ? jsonIn(text) : undefined, failure };
    } catch (error) {
      // The reason that `fetch` gives may quote the address, so only its code is passed on.
      const cause = codeOf((error as Error).cause) ?? (error as Error).name;
      if (neverConnected(error))
        throw new ToolFailure(`${this.host} cannot be reached (${cause}).`, { code, retry: true });
      throw new ToolFailure(`${this.host} gave no whole reply (${cause}).`, { code, retry: true, uncertain: isEffect });
    }
  }
}
