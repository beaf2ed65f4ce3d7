import { z } from "zod";
import { type Confirmation, type Lookup, ToolFailure } from "../../index.js";
import { Endpoint, type EndpointReply } from "../../kit.js";
import { type Body, faultOf, type Kind, Offer, RECEIPTS, type Receipt, type Search } from "./protocol.js";

export const TOKEN_VARIABLE = "LOOPWRIGHT_SUPPLIER_TOKEN";

export interface Found {
  offers: Offer[];
  /** The supplier says that it books nothing real. */
  standIn: boolean;
}

/** What became of a request, in the terms of a tool's `confirm`. */
export type Fate<K extends Kind> = Confirmation<Receipt<K>>;

const Offers = z.object({ offers: z.array(z.unknown()), stand_in: z.boolean().nullish() });
const Status = z.object({ status: z.enum(["succeeded", "pending", "failed"]) });
const Refusal = z.object({
  reason: z
    .string()
    .regex(/^[a-z][a-z_]{1,39}$/)
    .catch("refused"),
  message: z.string().catch(""),
});

function refusalIn({ json, text }: EndpointReply, what: string): { code: string; message: string } {
  const { reason, message } = Refusal.safeParse(json).data ?? { reason: "refused", message: "" };
  const said = (message || (reason === "refused" ? text : "")).replace(/\s+/g, " ").slice(0, 200);
  return { code: reason.toUpperCase(), message: `The supplier refused ${what}: ${reason}. ${said}`.trim() };
}

/** A request that is turned away for good fails with the supplier's own reason. */
function errorFor(reply: EndpointReply, what: string): ToolFailure {
  const { status, text } = reply;
  const said = text.replace(/\s+/g, " ").slice(0, 200);
  const failure = reply.failure(`The supplier answered ${status} to ${what}. ${said}`.trim());
  if (failure.retry) return failure;
  const { code, message } = refusalIn(reply, `${what} with ${status}`);
  return reply.failure(status === 401 ? `${message} Check ${TOKEN_VARIABLE}.` : message, { code });
}

function fateIn<K extends Kind>(kind: K, reply: EndpointReply, what: string): Fate<K> {
  if (!reply.ok) throw errorFor(reply, what);
  const { data, error } = Status.safeParse(reply.json);
  if (data?.status === "pending") return { status: "pending" };
  if (data?.status === "failed") return { status: "failed", ...refusalIn(reply, `/${kind}`) };
  const receipt = RECEIPTS[kind].safeParse(reply.json);
  if (data && receipt.data) return { status: "happened", output: receipt.data as Receipt<K> };
  const fault = faultOf((error ?? receipt.error) as z.ZodError);
  throw reply.failure(`The reply to ${what} cannot be read (${fault}).`);
}

/** The client's side of the protocol in docs/booking.md. It throws a `ToolFailure` that says whether anything may have happened. */
export class Supplier {
  readonly url: string;
  readonly #endpoint: Endpoint;

  constructor(url: string, token?: string) {
    this.#endpoint = new Endpoint(url, { name: "--supplier", code: "SUPPLIER", token });
    this.url = this.#endpoint.url;
  }

  /** An offer that cannot be read is left out, unless none can be. */
  async search(search: Search, signal: AbortSignal): Promise<Found> {
    const reply = await this.#endpoint.get("offers", { signal, query: search });
    if (!reply.ok) throw errorFor(reply, "GET /offers");
    const { data, error } = Offers.safeParse(reply.json);
    const read = data?.offers.map((offer) => Offer.safeParse(offer)) ?? [];
    const offers = read.flatMap((each) => each.data ?? []);
    const fault = error ?? (offers.length === 0 ? read[0]?.error : undefined);
    if (fault) throw new ToolFailure(`The supplier's offers cannot be read (${faultOf(fault)}).`, { code: "SUPPLIER" });
    return { offers, standIn: data?.stand_in === true };
  }

  async send<K extends Kind>(kind: K, body: Body<K>, call: Lookup): Promise<Fate<K>> {
    return fateIn(kind, await this.#endpoint.post(kind, body, call), `POST /${kind}`);
  }

  async find<K extends Kind>(kind: K, { key, signal }: Lookup): Promise<Fate<K>> {
    const reply = await this.#endpoint.get(`${kind}/${key}`, { signal });
    return reply.status === 404 ? { status: "absent" } : fateIn(kind, reply, `GET /${kind}/{key}`);
  }
}
