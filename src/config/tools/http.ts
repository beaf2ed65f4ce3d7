import { ToolFailure } from "../../harness/tool-contract.js";
import { codeOf } from "../../journal/errors.js";
import type { Json } from "../../journal/json.js";
import { neverConnected, readUpTo } from "../../sources/http.js";
import { parseKeepingLongIds } from "../../sources/tables/json-rows.js";
import type { Values } from "../expressions/expression.js";
import type { Scope } from "../expressions/names.js";
import { asText, partsOf, render, template } from "../expressions/template.js";
import { say } from "../problems.js";
import type { Request, Spec } from "../reading/format.js";
import type { Source } from "../reading/scalars.js";
import type { Node } from "../reading/tree.js";
import { placeOf } from "../reading/walk.js";
import { useUnder } from "../variables.js";
import { type Action, beforeSending, blanked, DEFAULT_MAX_BYTES, dataIn, type Purpose } from "./action.js";
import { urlTemplate } from "./url.js";

type Written = Spec<typeof Request>;

const MAX_REDIRECTS = 5;
const SHOWN_CHARACTERS = 300;
/**
 * The statuses that turn a request away. A 409 or a 423 may mean that its key is being worked on, a 424 that a part was
 * done, and a proxy's own, such as 499, that it gave up waiting.
 */
const REFUSALS = [
  400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 412, 413, 414, 415, 417, 421, 422, 426, 428, 431, 451,
];
const NOT_NOW = [425, 429];
/** In the address of a webhook, such a segment is the key. */
const OPAQUE_SEGMENT = /(?<=[^/]\/)(?=[\w:-]*\d)[\w:-]{20,}/g;
const CODES: Readonly<Record<number, string>> = {
  400: "INVALID_INPUT",
  401: "FORBIDDEN",
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  422: "INVALID_INPUT",
};

/** A tool that says that it has an effect is no GET, which would not carry its input. */
export const methodOf = ({ method, body, form, effect = "read" }: Written & { effect?: string }): string =>
  method ?? (body || form || effect !== "read" ? "POST" : "GET");

/** A list repeats its name, and null leaves it out. */
function pairs(given: Record<string, Node> = {}, scope: Scope, source: Source): (values: Values) => URLSearchParams {
  const made = Object.entries(given).flatMap(([name, node]) => {
    if (!node) return [];
    // A number goes as it was typed: 1.10 is not 1.1.
    const isNumber = node.kind === "scalar" && /^[\d.]+$/.test(node.text);
    return [{ name, make: isNumber ? () => node.text : template(node, scope, source, useUnder(name)) }];
  });
  return (values) =>
    new URLSearchParams(
      made.flatMap(({ name, make }) =>
        [make(values)].flat().flatMap((each): [string, string][] => (each === null ? [] : [[name, asText(each)]])),
      ),
    );
}

const fitForHeader = (text: string): string => text.toWellFormed().replace(/[^ -~]+/g, encodeURIComponent);

function headersOf({ headers = {} }: Written, scope: Scope, source: Source): (values: Values) => [string, string][] {
  const made = Object.entries(headers).map(([name, node]) => {
    const parts = node ? partsOf(node, scope, source, useUnder(name)) : [];
    const isOwn = /^(?:host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i.test(name);
    if (isOwn || !/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      source.problems.add(
        placeOf(headers, name),
        say(`"${name}" cannot be set as a header.`, `不能设置“${name}”这个请求头。`),
      );
    if (parts.some((part) => typeof part === "string" && /[^ -~]/.test(part))) {
      const en = "A header holds only ASCII, on one line. Look at its variables too.";
      source.problems.add(node.at, say(en, "请求头只能是一行 ASCII 字符。请同时检查其中的环境变量。"));
    }
    return { name, parts };
  });
  return (values) => made.map(({ name, parts }) => [name, render(parts, values, fitForHeader)]);
}

function bodyOf(written: Written, scope: Scope, source: Source): ((values: Values) => string) | undefined {
  const { body, form, headers = {} } = written;
  const complain = (en: string, zh: string): undefined =>
    source.problems.add(placeOf(written, body ? "body" : "form"), say(en, zh));
  const method = methodOf(written);
  if (body && form) return complain("Give body or form, not both.", "body 和 form 只能写一个。");
  if (/^(?:GET|HEAD)$/.test(method))
    return body || form
      ? complain(`A ${method} has no body. Use query.`, `${method} 请求没有请求体，请用 query。`)
      : undefined;
  if (form) {
    const make = pairs(form, scope, source);
    return (values) => make(values).toString();
  }
  const [, type] = Object.entries(headers).find(([name]) => /^content-type$/i.test(name)) ?? [];
  if (type && !/json|\$\{/i.test(type.text))
    return complain("A body is sent as JSON. For a form, use form.", "请求体按 JSON 发送。如果要提交表单，请用 form。");
  if (!body)
    return method === "DELETE" ? undefined : (values) => JSON.stringify((values as { input?: Json }).input ?? {});
  if (body.kind === "scalar" && !/^\s*\{\{(?:(?!\{\{).)*\}\}\s*$/s.test(body.text))
    return complain(
      "Write the body as keys and values, not as text. It is sent as JSON.",
      "body 请写成键值，不要写成文字。它会按 JSON 发送。",
    );
  const make = template(body, scope, source, "address");
  return (values) => JSON.stringify(make(values));
}

async function textOf(response: Response, maxBytes: number): Promise<{ text: string; isWhole: boolean }> {
  const { bytes, isWhole } = await readUpTo(response, maxBytes);
  const [, charset = "utf-8"] = /charset="?([\w-]+)/i.exec(response.headers.get("content-type") ?? "") ?? [];
  try {
    return { text: new TextDecoder(charset).decode(bytes), isWhole };
  } catch {
    return { text: bytes.toString(), isWhole };
  }
}

/** Only a GET is sent on, and only within its server, so that no credential and no effect goes anywhere else. */
async function send(first: URL, init: RequestInit, isEffect: boolean): Promise<Response> {
  for (let url = first, hops = 0; ; hops++) {
    const response = await fetch(url, { ...init, redirect: "manual" });
    const location = response.status >= 300 && response.status < 400 ? response.headers.get("location") : null;
    const next = location && URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (next?.origin !== first.origin || isEffect || init.method !== "GET" || hops === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    url = next;
  }
}

function failureOf({ status, headers }: Response, message: string, uncertain: boolean): ToolFailure {
  return new ToolFailure(message, {
    code: CODES[status] ?? "HTTP",
    uncertain,
    retry: status >= 500 || [408, ...NOT_NOW].includes(status),
    retryAfter: headers.get("retry-after"),
  });
}

/** The reason that `fetch` gives quotes the address, which may be a secret, so only its code is passed on. */
function lostOrUnsent(error: unknown, what: string): ToolFailure {
  const { cause } = error as { cause?: Error };
  const code = codeOf(cause) ?? (cause?.message === "bad port" ? "BAD_PORT" : (error as Error).name);
  if (neverConnected(error))
    return new ToolFailure(`${what} cannot be reached (${code}).`, { code: "HTTP", retry: true });
  return new ToolFailure(`${what} gave no whole reply (${code}).`, { code: "HTTP", retry: true, uncertain: true });
}

export function requestAction(written: Written, scope: Scope, source: Source, purpose: Purpose): Action {
  const { isEffect, accept } = purpose;
  const { maxBytes = DEFAULT_MAX_BYTES, refused = [] } = written;
  const method = methodOf(written);
  const what = `${method} ${written.url.text.replace(/\?.*|:-[^}]*/gs, "").replace(OPAQUE_SEGMENT, "…")}`;
  for (const segment of written.url.text.match(OPAQUE_SEGMENT) ?? []) source.variables.hide(segment);
  const urlOf = urlTemplate(written.url, scope, source);
  const queryOf = pairs(written.query, scope, source);
  const [ownHeaders, makeBody] = [headersOf(written, scope, source), bodyOf(written, scope, source)];
  return async (values, { key, signal }) => {
    const { url, headers, body } = beforeSending(() => {
      const url = urlOf(values);
      url.search = [url.search.slice(1), queryOf(values).toString().replaceAll("+", "%20")].filter(Boolean).join("&");
      const headers = new Headers({ accept: "application/json, */*;q=0.5" });
      if (makeBody)
        headers.set("content-type", written.form ? "application/x-www-form-urlencoded" : "application/json");
      if (isEffect) headers.set("idempotency-key", key);
      for (const [name, value] of ownHeaders(values)) headers.set(name, value);
      return { url, headers, body: makeBody?.(values) };
    });
    const { response, text, isWhole } = await send(url, { method, headers, body, signal }, isEffect)
      .then(async (response) => ({ response, ...(await textOf(response, maxBytes)) }))
      .catch((error) => Promise.reject(signal.aborted ? signal.reason : lostOrUnsent(error, what)));
    const { status } = response;
    const refusals = [...refused, ...NOT_NOW, ...REFUSALS];
    const fail = (more: string): ToolFailure =>
      failureOf(response, `${what} answered ${status} ${more}`.trim(), isEffect && !refusals.includes(status));
    if (refused.includes(status) || (!response.ok && !accept.includes(status))) {
      const said = source.variables.blank(text, "error").replace(/\s+/g, " ").slice(0, SHOWN_CHARACTERS);
      const isRedirect = status >= 300 && status < 400;
      throw fail(isRedirect ? "with a redirect, which is not followed. Give the final url." : said.toWellFormed());
    }
    if (!isWhole) throw fail(`with over ${maxBytes} bytes. Raise maxBytes if that is expected.`);
    const isJson = response.ok && /[/+]json\b/i.test(response.headers.get("content-type") ?? "");
    try {
      return {
        status,
        reply: text === "" ? null : blanked(isJson ? parseKeepingLongIds(text) : dataIn(text), source.variables),
      };
    } catch {
      throw fail("with JSON that cannot be read.");
    }
  };
}
