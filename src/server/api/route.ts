import { z } from "zod";
import type { Language } from "../../runtime/wording.js";
import type { Parts } from "../parts.js";
import type { Role } from "../roles.js";
import type { Holder } from "../tokens.js";

/** One request to a route, with its query and body checked. */
export interface Call<Query = unknown, Body = unknown> {
  parts: Parts;
  request: Request;
  /** A part of the path, decoded. */
  param(name: string): string;
  query: Query;
  body: Body;
  /** Missing only on a route that needs no token. */
  holder: Holder | undefined;
  lang: Language;
}

/** A route as data. The server and its OpenAPI document are both made from these. */
export interface Route<Query = unknown, Body = unknown> {
  /** Its `operationId`. */
  name: string;
  method: "get" | "post" | "delete";
  /** With `{name}` for a part that varies. A run's id may have slashes in it. */
  path: string;
  /** The least role that may call it. `anyone` needs no token. */
  role: Role | "anyone";
  summary: string;
  query?: z.ZodType<Query>;
  /** The headers that it reads, each with what it means. */
  headers?: Record<string, string>;
  /** A JSON body; or the media types of one that the route reads itself. */
  body?: z.ZodType<Body> | readonly string[];
  /** A JSON reply, or the media type of another. */
  reply: z.ZodType | string;
  /** The statuses of success, each with what it means. Default: 200. */
  statuses?: Record<number, string>;
  /** Gives the reply's data, or the whole response. */
  answer(call: Call<Query, Body>): unknown;
}

type Readonlyish<T> = T extends object ? { readonly [Key in keyof T]: Readonlyish<T[Key]> } : T;
type Answer<Reply> = Response | (Reply extends z.ZodType ? Readonlyish<z.output<Reply>> : never);

/** Has the type checker hold a route to its shapes. */
export function route<Query, Body, Reply extends z.ZodType | string>(
  definition: Omit<Route<Query, Body>, "reply" | "answer"> & {
    reply: Reply;
    answer(call: Call<Query, Body>): Answer<Reply> | Promise<Answer<Reply>>;
  },
): Route {
  return definition as Route;
}

export const whole = z.coerce.number<string>().int().min(0);
export const limit = (usual: number, most: number) => whole.min(1).max(most).default(usual);
export const flag = z.stringbool().default(false);
export const note = z.string().max(4000).optional().describe("Why; or, to an escalation, guidance.");

/** A time in a query. */
export const moment = z
  .string()
  .describe("Milliseconds since 1970, or ISO 8601 with a zone.")
  .transform((text) =>
    /^\d{1,15}$/.test(text)
      ? Number(text)
      : /^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:\d\d))?$/.test(text)
        ? Date.parse(text)
        : Number.NaN,
  )
  .refine(Number.isFinite, "must be milliseconds since 1970, or a time such as 2026-06-16T09:00:00Z");

/** One page of a list that was asked for one more than it shows, and where the next begins. */
export function paged<Item, Mark>(found: Item[], size: number, markOf: (item: Item) => Mark): [Item[], Mark | null] {
  const items = found.slice(0, size);
  return [items, found.length > size ? markOf(items.at(-1) as Item) : null];
}
