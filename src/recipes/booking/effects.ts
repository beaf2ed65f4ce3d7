import { type Confirmation, type Lookup, type Tool, type ToolCall, ToolFailure, tool } from "../../index.js";
import { type Body, type Kind, RECEIPTS, type Receipt, type Search } from "./protocol.js";
import type { Found, Supplier } from "./supplier.js";

/** Gives the supplier that a run began with, or throws. */
export type Connect = (supplier: string) => Promise<Supplier>;

/** A request, with the supplier that it is for, so that it can never go to another. */
export interface Order<Content> {
  supplier: string;
  body: Content;
}

/** `queued` was accepted and is not waited for. `unknown` is one whose fate the supplier could not tell. */
export interface Mailed {
  fate: "sent" | "queued" | "unknown";
}

export interface Effects {
  search: Tool<Order<Search>, Found>;
  hold: Tool<Order<Body<"holds">>, Receipt<"holds">>;
  pay: Tool<Order<Body<"payments">>, Receipt<"payments">>;
  ticket: Tool<Order<Body<"tickets">>, Receipt<"tickets">>;
  email: Tool<Order<Body<"emails">>, Mailed>;
}

const PATIENCE = { timeout: "30s", retry: { attempts: 6 } } as const;
const WRITE = { effect: "idempotent", production: true, ...PATIENCE } as const;
const DRY = "dry-run";

interface Sending<Input, Output> {
  run(input: Input, call: ToolCall): Promise<Output | ReturnType<ToolCall["pending"]>>;
  confirm(input: Input, lookup: Lookup): Promise<Confirmation<Output>>;
}

/** With `confirm`, a request whose reply is lost is looked up before it is sent again, and before anything is undone. */
function sending<K extends Kind, Input>(
  connect: Connect,
  kind: K,
  orderOf: (input: Input) => Order<Body<K>>,
): Sending<Input, Receipt<K>> {
  return {
    async run(input, call) {
      const { supplier, body } = orderOf(input);
      const fate = await (await connect(supplier)).send(kind, body, call);
      if (fate.status === "failed") throw new ToolFailure(fate.message, { code: fate.code });
      return fate.status === "happened" ? fate.output : call.pending();
    },
    confirm: async (input, lookup) => (await connect(orderOf(input).supplier)).find(kind, lookup),
  };
}

/** A request of one kind, which one of another kind takes back. */
function reversible<K extends Kind, Back extends Kind>(
  connect: Connect,
  [kind, back]: [K, Back],
  bodyOf: (receipt: Receipt<K>) => Omit<Body<Back>, "trip_id">,
) {
  type Done = { input: Order<Body<K>>; output: Receipt<K> };
  const orderBack = ({ input: { supplier, body }, output }: Done): Order<Body<Back>> => ({
    supplier,
    body: { trip_id: body.trip_id, ...bodyOf(output) } as Body<Back>,
  });
  return {
    ...WRITE,
    ...sending(connect, kind, (order: Order<Body<K>>) => order),
    undo: { ...PATIENCE, ...sending(connect, back, orderBack) },
  };
}

/** Nobody is held up over an e-mail: one that is pending or cannot be traced is recorded as that. */
function mailing(connect: Connect): Sending<Order<Body<"emails">>, Mailed> {
  const mailed = (status: string | undefined): Mailed => ({
    fate: status === "happened" ? "sent" : status === "pending" ? "queued" : "unknown",
  });
  return {
    async run({ supplier, body }, call) {
      const fate = await (await connect(supplier)).send("emails", body, call);
      if (fate.status === "failed") throw new ToolFailure(fate.message, { code: fate.code });
      return mailed(fate.status);
    },
    async confirm({ supplier }, { key }) {
      // Under the tool's own timeout, which would count as doubt.
      const lookup = { key, signal: AbortSignal.timeout(20_000) };
      const found = await connect(supplier)
        .then((connected) => connected.find("emails", lookup))
        .catch(() => undefined);
      if (found?.status === "absent") return { status: "absent" };
      return found?.status === "failed" ? found : { status: "happened", output: mailed(found?.status) };
    },
  };
}

export function effectsOf(connect: Connect): Effects {
  return {
    search: tool<Order<Search>, Found>({
      name: "search_offers",
      description: "Lists the supplier's offers for a trip.",
      effect: "read",
      ...PATIENCE,
      run: async ({ supplier, body }, { signal }) => (await connect(supplier)).search(body, signal),
    }),
    hold: tool<Order<Body<"holds">>, Receipt<"holds">>({
      name: "hold_seats",
      description: "Holds seats at the price of an offer. Undone by releasing them.",
      output: RECEIPTS.holds,
      ...reversible(connect, ["holds", "releases"], ({ id }) => ({ hold_id: id })),
      preview: () => ({ id: DRY, expires_at: new Date().toISOString() }),
    }),
    pay: tool<Order<Body<"payments">>, Receipt<"payments">>({
      name: "pay_for_seats",
      description: "Pays for a hold. Undone by refunding what was taken.",
      output: RECEIPTS.payments,
      ...reversible(connect, ["payments", "refunds"], ({ id, ...taken }) => ({ payment_id: id, ...taken })),
      preview: ({ body: { amount_minor, currency } }) => ({ id: DRY, amount_minor, currency }),
    }),
    ticket: tool<Order<Body<"tickets">>, Receipt<"tickets">>({
      name: "issue_ticket",
      description: "Issues the ticket. Only a rollback undoes it, by voiding it.",
      output: RECEIPTS.tickets,
      ...reversible(connect, ["tickets", "voids"], ({ id }) => ({ ticket_id: id })),
      pivot: true,
      preview: () => ({ id: DRY, reference: DRY }),
    }),
    email: tool<Order<Body<"emails">>, Mailed>({
      name: "send_confirmation",
      description: "Sends the confirmation by e-mail.",
      ...WRITE,
      ...mailing(connect),
      preview: () => ({ fate: "sent" }),
    }),
  };
}
