import { z } from "zod";
import {
  type Confirmation,
  type Lookup,
  type Tool,
  type ToolCall,
  ToolFailure,
  type ToolOptions,
  tool,
  type Wording,
} from "../../index.js";
import type { Gateway, GatewayBodies, GatewayKind } from "./gateway.js";
import { formatMoney, toMinor } from "./money.js";
import type { Policy } from "./policy.js";

const Payment = z
  .object({
    refund_id: z.string(),
    order_id: z.string(),
    amount_minor: z.number().int().positive(),
    currency: z.string(),
    reason: z.string(),
    /** The share of the order that this refund holds. An approver may lower the amount, and never raise it past this. */
    limit_minor: z.number().int(),
    /** Decided with the case, so that a payout issued in a file is never also sent to a gateway. */
    via: z.enum(["file", "gateway"]),
    /** How many earlier payouts of this refund were stopped. */
    serial: z.number().int(),
  })
  .refine(({ amount_minor, limit_minor }) => amount_minor <= limit_minor, "amount_minor must not be above limit_minor");
type Payment = z.output<typeof Payment>;

const Interception = z.object({ refund_id: z.string(), order_id: z.string(), logistics_no: z.string() });
const Notification = z.object({ refund_id: z.string(), customer: z.string(), message: z.string(), about: z.string() });
const Receipt = z.object({ id: z.string().default("") });
type Receipt = z.input<typeof Receipt>;

export interface Effects {
  pay: Tool<Payment, Receipt>;
  intercept: Tool<z.output<typeof Interception>, Receipt>;
  notify: Tool<z.output<typeof Notification>, Receipt>;
}

type Sending<Input> = Required<
  Pick<
    ToolOptions<Input, Input, Receipt, Receipt>,
    "effect" | "production" | "output" | "timeout" | "retry" | "preview" | "run" | "confirm"
  >
>;

/** After a timeout, a 5xx or a crash the key is looked up before anything is sent again, since a gateway may forget keys. */
function sending<Input, Kind extends GatewayKind>(
  gateway: Gateway | undefined,
  kind: Kind,
  bodyOf: (input: Input) => GatewayBodies[Kind],
): Sending<Input> {
  const refusal = `The gateway answered "failed" to ${kind}`;
  const connected = (): Gateway => {
    if (gateway) return gateway;
    throw new ToolFailure("This case was decided for a gateway. Run with --gateway and retry it.", {
      code: "NO_GATEWAY",
    });
  };
  return {
    effect: "idempotent",
    production: true,
    output: Receipt,
    timeout: "30s",
    retry: { attempts: 8 },
    preview: () => ({}),
    async run(input: Input, call: ToolCall) {
      const { id, status } = await connected().send(kind, bodyOf(input), { key: call.key, signal: call.signal });
      if (status === "failed") throw new ToolFailure(`${refusal} ${id}`.trim(), { code: "GATEWAY" });
      return status === "succeeded" ? { id } : call.pending();
    },
    async confirm(_: Input, lookup: Lookup): Promise<Confirmation<Receipt>> {
      const reply = await connected().find(kind, lookup);
      if (!reply) return { status: "absent" };
      if (reply.status === "failed") return { status: "failed", message: `${refusal} ${reply.id}`.trim() };
      return reply.status === "succeeded" ? { status: "happened", output: { id: reply.id } } : { status: "pending" };
    },
  };
}

function approvalOf(policy: Policy): (payment: Payment) => Wording | false {
  return ({ refund_id, order_id, amount_minor, currency }) => {
    if (amount_minor <= toMinor(policy.approve_above)) return false;
    const [amount, threshold] = [amount_minor, toMinor(policy.approve_above)].map((minor) =>
      formatMoney(minor, currency),
    );
    return {
      zh: `${refund_id}（订单 ${order_id}）：退款 ${amount} 超过 ${threshold}，需要审批。`,
      en: `${refund_id} (order ${order_id}): a refund of ${amount} is above ${threshold} and needs approval.`,
    };
  };
}

export function effectsOf(gateway: Gateway | undefined, policy: Policy): Effects {
  const refunds = sending(gateway, "refunds", ({ refund_id, order_id, amount_minor, currency, reason }: Payment) => ({
    refund_id,
    order_id,
    amount_minor,
    currency,
    reason,
  }));
  return {
    pay: tool<Payment, Receipt>({
      name: "pay_refund",
      description: "Returns money to a customer, through the gateway or by a line in the next payout file.",
      input: Payment,
      key: ({ refund_id, serial }) => JSON.stringify([refund_id, serial]),
      approval: approvalOf(policy),
      editable: ["amount_minor"],
      ...refunds,
      // A payout by file leaves the process only as the line that follows this call, so here it is approval and key alone.
      run: (payment, call) => (payment.via === "file" ? {} : refunds.run(payment, call)),
      confirm: (payment, lookup) =>
        payment.via === "file" ? { status: "happened", output: {} } : refunds.confirm(payment, lookup),
    }),
    intercept: tool({
      name: "intercept_parcel",
      description: "Asks the carrier to stop a parcel.",
      input: Interception,
      key: ({ refund_id, logistics_no }) => JSON.stringify([refund_id, logistics_no]),
      detachable: true,
      ...sending(gateway, "intercepts", (body: z.output<typeof Interception>) => body),
    }),
    notify: tool({
      name: "notify_customer",
      description: "Sends a customer a notice.",
      input: Notification,
      key: ({ refund_id, about }) => JSON.stringify([refund_id, about]),
      ...sending(gateway, "notifications", ({ refund_id, customer, message }: z.output<typeof Notification>) => ({
        refund_id,
        customer,
        message,
      })),
    }),
  };
}
