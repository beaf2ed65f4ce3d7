import { z } from "zod";
import { type Confirmation, type Lookup, LoopwrightError, ToolFailure } from "../../index.js";
import { bearerHeader, neverConnected, readBody } from "../../kit.js";
import { type Body, faultOf, type Kind, Offer, RECEIPTS, type Receipt, type Search } from "./protocol.js";

export const TOKEN_VARIABLE = "LOOPWRIGHT_SUPPLIER_TOKEN";
const MAX_REPLY_BYTES = 2 * 1024 * 1024;

export interface Found {
  offers: Offer[];
  /** The supplier says that it books nothing real. */
  standIn: boolean;
}

/** What became of a request, in the terms of a tool's `confirm`. */
export type Fate<K extends Kind> = Confirmation<Receipt<K>>;

interface Reply {
  status: number;
  retryAfter: string | null;
  text: string;
  json: unknown;
}

const Offers = z.object({ offers: z.array(z.unknown()), stand_in: z.boolean().nullish() });
const Status = z.object({ status: z.enum(["succeeded", "pending", "failed"]) });
const Refusal = z.object({
  reason: z
    .string()
    .regex(/^[a-z][a-z_]{1,39}$/)
    .catch("refused"),
  message: z.string().catch(""),
});

const isSuccess = ({ status }: Reply): boolean => status >= 200 && status < 300;

function refusalIn({ json, text }: Reply, what: string): { code: string; message: string } {
  const { reason, message } = Refusal.safeParse(json).data ?? { reason: "refused", message: "" };
  const said = (message || (reason === "refused" ? text : "")).replace(/\s+/g, " ").slice(0, 200);
  return { code: reason.toUpperCase(), message: `The supplier refused ${what}: ${reason}. ${said}`.trim() };
}

/** Only a 4xx says that nothing happened, and not the 408 and 409 that a request still at work may get. */
function errorFor(reply: Reply, what: string): ToolFailure {
  const { status, retryAfter, text } = reply;
  const isBusy = status === 425 || status === 429;
  if (status < 400 || status >= 500 || status === 408 || status === 409 || isBusy) {
    const message = `The supplier answered ${status} to ${what}. ${text.replace(/\s+/g, " ").slice(0, 200)}`.trim();
    return new ToolFailure(message, { code: "SUPPLIER", retry: true, retryAfter, uncertain: !isBusy });
  }
  const { code, message } = refusalIn(reply, `${what} with ${status}`);
  return new ToolFailure(status === 401 ? `${message} Check ${TOKEN_VARIABLE}.` : message, { code });
}

function fateIn<K extends Kind>(kind: K, reply: Reply, what: string): Fate<K> {
  if (!isSuccess(reply)) throw errorFor(reply, what);
  const { data, error } = Status.safeParse(reply.json);
  if (data?.status === "pending") return { status: "pending" };
  if (data?.status === "failed") return { status: "failed", ...refusalIn(reply, `/${kind}`) };
  const receipt = RECEIPTS[kind].safeParse(reply.json);
  if (data && receipt.data) return { status: "happened", output: receipt.data as Receipt<K> };
  const fault = faultOf((error ?? receipt.error) as z.ZodError);
  throw new ToolFailure(`The reply to ${what} cannot be read (${fault}).`, { code: "SUPPLIER", uncertain: true });
}

async function replyOf(response: Response): Promise<Reply> {
  const text = await readBody(response, MAX_REPLY_BYTES);
  if (text === undefined) throw new Error("The supplier's reply is over 2 MB.");
  const reply = { status: response.status, retryAfter: response.headers.get("retry-after"), text };
  try {
    return { ...reply, json: JSON.parse(text) };
  } catch {
    return { ...reply, json: undefined };
  }
}

/** The client's side of the protocol in docs/booking.md. It throws a `ToolFailure` that says whether anything may have happened. */
export class Supplier {
  readonly url: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, token = "") {
    const { origin = "", pathname = "", href } = URL.canParse(url) ? new URL(url) : {};
    if (!/^https?:/.test(origin) || href !== origin + pathname) {
      const message = `The supplier must be an http or https URL with no password or query. Its token goes in ${TOKEN_VARIABLE}.`;
      throw new LoopwrightError("INVALID_OPTION", message);
    }
    this.url = href.replace(/\/+$/, "");
    this.#headers = { accept: "application/json", ...bearerHeader(token, TOKEN_VARIABLE) };
  }

  async #request(path: string, signal: AbortSignal, post?: { key: string; body: unknown }): Promise<Reply> {
    const headers = {
      ...this.#headers,
      ...(post && { "content-type": "application/json", "idempotency-key": post.key }),
    };
    const sending = post && { method: "POST", body: JSON.stringify(post.body) };
    const response = await fetch(this.url + path, { ...sending, headers, signal, redirect: "manual" }).catch(
      (error) => {
        if (!neverConnected(error)) throw error;
        throw new ToolFailure(`No connection to the supplier at ${this.url} (${error.cause.code}).`, {
          code: "SUPPLIER",
          retry: true,
        });
      },
    );
    return replyOf(response);
  }

  /** An offer that cannot be read is left out, unless none can be. */
  async search(search: Search, signal: AbortSignal): Promise<Found> {
    const given = Object.entries(search).filter(([, value]) => value !== undefined);
    const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
    const reply = await this.#request(`/offers?${query}`, signal);
    if (!isSuccess(reply)) throw errorFor(reply, "GET /offers");
    const { data, error } = Offers.safeParse(reply.json);
    const read = data?.offers.map((offer) => Offer.safeParse(offer)) ?? [];
    const offers = read.flatMap((each) => each.data ?? []);
    const fault = error ?? (offers.length === 0 ? read[0]?.error : undefined);
    if (fault) throw new ToolFailure(`The supplier's offers cannot be read (${faultOf(fault)}).`, { code: "SUPPLIER" });
    return { offers, standIn: data?.stand_in === true };
  }

  async send<K extends Kind>(kind: K, body: Body<K>, { key, signal }: Lookup): Promise<Fate<K>> {
    return fateIn(kind, await this.#request(`/${kind}`, signal, { key, body }), `POST /${kind}`);
  }

  async find<K extends Kind>(kind: K, { key, signal }: Lookup): Promise<Fate<K>> {
    const reply = await this.#request(`/${kind}/${key}`, signal);
    return reply.status === 404 ? { status: "absent" } : fateIn(kind, reply, `GET /${kind}/{key}`);
  }
}
