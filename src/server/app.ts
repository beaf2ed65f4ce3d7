import { type Context, Hono } from "hono";
import { getPath } from "hono/utils/url";
import type { z } from "zod";
import { messageOf } from "../journal/errors.js";
import { parse } from "../runtime/schema.js";
import type { Language } from "../runtime/wording.js";
import { translate } from "../sources/translate.js";
import type { Route } from "./api/route.js";
import { ROUTES } from "./api/routes.js";
import { bytesOf, jsonOf } from "./body.js";
import { consoleFiles } from "./console-files.js";
import type { Parts } from "./parts.js";
import { Rates } from "./rate.js";
import { refusal, toFailure } from "./refusal.js";
import { REFUSAL_WORDS } from "./refusal-words.js";
import { permits } from "./roles.js";
import { type Holder, holderOf } from "./tokens.js";

interface Seen {
  Bindings: { incoming?: { socket?: { remoteAddress?: string } } } | undefined;
  Variables: { route?: string; by?: string };
}

const WRONG_TOKENS_A_SECOND = 25;
const HEALTH = ["/healthz", "/readyz"];
const ALWAYS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};
const ACROSS_SITES = {
  "access-control-allow-headers": "authorization, content-type, idempotency-key, last-event-id",
  "access-control-allow-methods": "GET, POST, DELETE",
  "access-control-expose-headers": "content-disposition, retry-after",
  vary: "origin",
};

const AFTER_RUN = ROUTES.flatMap(({ path }) => path.split("{run}/")[1]?.replace(/\{\w+\}/g, "[^/]+") ?? []);
const RUN_ID = new RegExp(`(?<=^/api/runs/).+?(?=(/(${AFTER_RUN.join("|")}))?$)`, "s");

/** The slashes of a run's id may come unescaped: people type them so, and some proxies unescape them. */
const pathOf = (request: Request): string => getPath(request).replace(RUN_ID, (id) => id.replaceAll("/", "%2F"));

async function admit(parts: Parts, rates: Rates, c: Context<Seen>): Promise<Holder> {
  const holder = await holderOf(parts.runtime, parts.holders, c.req.header("authorization"));
  if (!holder) {
    rates.take(`from ${c.env?.incoming?.socket?.remoteAddress}`, WRONG_TOKENS_A_SECOND);
    throw refusal("UNAUTHENTICATED", "Send a valid token, as: Authorization: Bearer <token>.");
  }
  c.set("by", holder.name);
  rates.take(`${holder.role} ${holder.name}`, holder.role === "admin" ? parts.limits.programRate : parts.limits.rate);
  return holder;
}

function languageOf(header: string | undefined, usual: Language): Language {
  return (/(?:^|,)\s*(zh|en)\b/i.exec(header ?? "")?.[1]?.toLowerCase() as Language | undefined) ?? usual;
}

/** No store keeps a NUL in a name, and some cannot even be asked for one. A second value would be dropped unseen. */
function checkAddress({ req }: Context<Seen>): void {
  if (req.url.includes("%00")) throw refusal("BAD_REQUEST", "The address has a NUL character in it.");
  const [repeated] = Object.entries(req.queries()).find(([, values]) => values.length > 1) ?? [];
  if (repeated)
    throw refusal("BAD_REQUEST", `The query gives ${repeated.slice(0, 80)} more than once. It takes one value.`);
}

async function answer(parts: Parts, rates: Rates, route: Route, c: Context<Seen>): Promise<Response> {
  c.set("route", route.path);
  const holder = route.role === "anyone" ? undefined : await admit(parts, rates, c);
  if (holder && route.role !== "anyone" && !permits(holder.role, route.role))
    throw refusal("FORBIDDEN", `${holder.name} has the role ${holder.role}, and this needs ${route.role}.`);
  if (route.method !== "get" && parts.closing.aborted) throw refusal("CLOSED", "The service is closing. Try again.");
  if (!holder && route.method !== "get") rates.take(`to ${c.req.path}`, parts.limits.programRate);
  checkAddress(c);
  const request = c.req.raw;
  const query = route.query && (await parse(route.query, c.req.query(), "BAD_REQUEST", "The query"));
  const shape = Array.isArray(route.body) ? undefined : (route.body as z.ZodType | undefined);
  const body =
    shape && (await parse(shape, jsonOf(await bytesOf(request, parts.limits.bodyBytes)), "BAD_REQUEST", "The body"));
  const [lang, param] = [
    languageOf(c.req.header("accept-language"), parts.lang),
    (name: string): string => c.req.param(name) ?? "",
  ];
  const reply = await route.answer({ parts, request, param, query, body, holder, lang });
  // A host server may have put its own class in the place of Response, so instanceof cannot tell.
  return typeof (reply as Response).arrayBuffer === "function" ? (reply as Response) : Response.json(reply);
}

function failed(parts: Parts, error: unknown, c: Context<Seen>): Response {
  const { status, ...failure } = toFailure(error);
  if (status >= 500 && failure.code !== "CLOSED")
    parts.telemetry.log.error({ route: c.get("route"), error: messageOf(error) }, "request failed");
  const headers: Record<string, string> =
    status === 401 ? { "www-authenticate": "Bearer" } : status === 429 || status === 503 ? { "retry-after": "1" } : {};
  const message = translate(failure.message, languageOf(c.req.header("accept-language"), parts.lang), REFUSAL_WORDS);
  return Response.json({ error: { ...failure, message } }, { status, headers });
}

/** The API and the console. Every path needs a token unless its route says `anyone` or it is a file of the console. */
export function appOf(parts: Parts): Hono<Seen> {
  const [app, rates, files] = [new Hono<Seen>({ getPath: pathOf }), new Rates(), consoleFiles()];
  app.onError((error, c) => failed(parts, error, c));
  app.use(async (c, next) => {
    const began = performance.now();
    const [origin, host = new URL(c.req.url).host] = [c.req.header("origin"), c.req.header("host")];
    let across = false;
    try {
      if (!HEALTH.includes(c.req.path)) parts.origins.checkHost(host);
      across = parts.origins.checkOrigin(origin, host);
      if (across && c.req.method === "OPTIONS") c.res = new Response(null, { status: 204 });
      else await next();
    } catch (error) {
      c.res = failed(parts, error, c);
    }
    const { headers, status } = c.res;
    const added = across ? { ...ALWAYS, ...ACROSS_SITES, "access-control-allow-origin": origin as string } : ALWAYS;
    for (const [name, value] of Object.entries(added)) if (!headers.has(name)) headers.set(name, value);
    const [route, ms] = [c.get("route") ?? "other", performance.now() - began];
    parts.telemetry.answered({ method: c.req.method, route, status, ms, by: c.get("by") });
  });
  for (const route of ROUTES) {
    const path = route.path.replace(/\{(\w+)\}/g, ":$1");
    app.on(route.method, path, (c) => answer(parts, rates, route, c));
  }
  app.all("*", async (c) => {
    const file = /^(GET|HEAD)$/.test(c.req.method) && files.get(c.req.path);
    if (file) return file();
    await admit(parts, rates, c);
    throw refusal("NOT_FOUND", `There is no route ${c.req.method} ${c.req.path.slice(0, 200)}. See /openapi.json.`);
  });
  return app;
}
