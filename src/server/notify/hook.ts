import { PRIORITIES, type Priority } from "../../journal/events.js";
import { isObject, type Json, type JsonObject, mapStrings, plain, sha256 } from "../../journal/json.js";
import { checkKeys, checkName, checkOneOf, misuse } from "../../runtime/definition.js";
import type { Language } from "../../runtime/wording.js";
import { FORMATS, type Format, VARIABLES } from "./formats.js";

/** A webhook that is told of new requests and alerts. */
export interface NotifyOptions {
  url: string;
  /** Where people reach the console. Links begin with it. */
  publicUrl: string;
  /** Decides the default body, the escaping, and how the answer is read. Default: `"json"`. */
  format?: "json" | "slack" | "feishu";
  headers?: Record<string, string>;
  /** Feishu's signing secret. */
  secret?: string;
  /** JSON whose strings may hold `{{title}}`, `{{summary}}`, `{{link}}` and the like. */
  body?: JsonObject;
  /** Default: all. */
  loops?: readonly string[];
  /** The lowest that is told of. Default: `"low"`. */
  priority?: Priority;
  /** Whether it is told of the supervisor's alerts too. Default: true. */
  alerts?: boolean;
  /** Default: the service's. */
  lang?: Language;
}

export interface Hook extends Pick<NotifyOptions, "url" | "publicUrl" | "secret" | "loops"> {
  /** The same in every server that has this webhook. */
  id: string;
  format: Format;
  headers: Headers;
  body: JsonObject;
  priorities: readonly Priority[];
  alerts: boolean;
  lang: Language;
}

export const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g;
const KEYS = ["url", "publicUrl", "format", "headers", "secret", "body", "loops", "priority", "alerts", "lang"];

// No error here repeats a URL or a header's value: they are the webhook's keys.

function urlOf(given: unknown, what: string): URL {
  const url = typeof given === "string" && URL.canParse(given) ? new URL(given) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw misuse(`notify: ${what} must begin with http:// or https://, and have no user or password in it.`);
}

function headersOf(given: unknown): Headers {
  if (!isObject(given)) throw misuse("notify: headers must be names with their values.");
  const headers = new Headers({ "content-type": "application/json" });
  for (const [name, value] of Object.entries(given)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || typeof value !== "string" || !/^[ -~]*$/.test(value))
      throw misuse(`notify: the header "${name}" needs a plain name, and one line of ASCII text as its value.`);
    headers.set(name, value);
  }
  return headers;
}

function bodyOf(given: unknown): JsonObject {
  if (!isObject(given)) throw misuse("notify: body must be an object, which is sent as JSON.");
  return mapStrings(plain(given, "notify: body") as Json, (text) => {
    for (const [, name] of text.matchAll(PLACEHOLDER)) checkOneOf(name, VARIABLES, "notify: a {{name}} in the body");
    return text;
  }) as JsonObject;
}

function hookOf(options: NotifyOptions, usual: Language, served: readonly string[]): Hook {
  if (!isObject(options as unknown)) throw misuse("notify must hold settings, such as url and publicUrl.");
  checkKeys(options, KEYS, "notify");
  const { format: name = "json", headers = {}, secret, priority = "low", alerts = true, lang = usual } = options;
  checkOneOf(name, Object.keys(FORMATS), "notify: format");
  checkOneOf(priority, PRIORITIES, "notify: priority");
  checkOneOf(lang, ["zh", "en"], "notify: lang");
  if (typeof alerts !== "boolean") throw misuse("notify: alerts must be true or false.");
  const format = FORMATS[name];
  if (secret !== undefined && !format.sign) throw misuse("notify: secret is for the format feishu. Use headers.");
  if (secret !== undefined) checkName(secret, "notify: secret");
  const loops = options.loops === undefined ? undefined : [...new Set([options.loops].flat())].sort();
  if (loops?.length === 0) throw misuse("notify: loops is empty. Leave it out to be told of all.");
  for (const loop of loops ?? []) checkOneOf(loop, served, "notify: each of loops");
  const [{ href: url }, { origin, pathname }] = [urlOf(options.url, "url"), urlOf(options.publicUrl, "publicUrl")];
  return {
    id: sha256(JSON.stringify([url, loops, priority])).slice(0, 16),
    ...{ url, format, secret, loops, alerts, lang },
    publicUrl: origin + pathname.replace(/\/?$/, "/"),
    headers: headersOf(headers),
    body: bodyOf(options.body ?? format.body),
    priorities: PRIORITIES.slice(0, PRIORITIES.indexOf(priority) + 1),
  };
}

export function hooksOf(
  notify: NotifyOptions | readonly NotifyOptions[] = [],
  lang: Language,
  served: readonly string[],
): Hook[] {
  const hooks = [notify].flat().map((options) => hookOf(options, lang, served));
  if (new Set(hooks.map(({ id }) => id)).size < hooks.length)
    throw misuse("notify: two webhooks have the same url, loops and priority.");
  return hooks;
}
