import type { Context, Runtime } from "../../index.js";

/** The files of a batch, in the order in which staff should carry them out, with their columns. */
export const BATCH_COLUMNS = {
  "stop-payments": ["refund_id", "order_id", "customer", "amount", "amount_minor", "currency"],
  payouts: ["refund_id", "order_id", "customer", "amount", "amount_minor", "currency", "reason"],
  intercepts: ["refund_id", "order_id", "logistics_no"],
  notices: ["refund_id", "order_id", "customer", "message"],
} as const;
export type LineKind = keyof typeof BATCH_COLUMNS;
export type Line<Kind extends LineKind = LineKind> = Record<(typeof BATCH_COLUMNS)[Kind][number], string | number>;

export interface Batch {
  number: number;
  /** How many lines each of its files has. */
  counts: Partial<Record<LineKind, number>>;
  payoutMinor: number;
  /** Its files have been written once. */
  written: boolean;
}

const OUTBOX = "refunds/outbox/";
const BATCHES = "refunds/batch/";
/** One commit takes at most this many lines, so that a large pass needs little memory. */
const BATCH_LINES = 50_000;

const padded = (number: number): string => String(number).padStart(8, "0");
const linesKey = (number: number, kind: LineKind): string => `refunds/lines/${padded(number)}/${kind}`;

/** Queues a line for the next batch, in the same commit as its step, so that it is queued exactly once. */
export async function queueLine<Kind extends LineKind>(
  ctx: Context,
  step: string,
  kind: Kind,
  about: string,
  line: Line<Kind>,
): Promise<void> {
  // Keys sort by refund and then by time, which keeps one customer's notices in order.
  const key = `${OUTBOX}${(line as Line).refund_id} ${ctx.now().getTime()} ${kind} ${about}`;
  await ctx.shared.set(step, key, { kind, line }, { outgoing: true });
}

export function listBatches(runtime: Runtime): Promise<{ key: string; version: number; value: Batch }[]> {
  return runtime.shared.list<Batch>(BATCHES);
}

export async function linesOf(runtime: Runtime, number: number, kind: LineKind): Promise<Line[]> {
  return (await runtime.shared.get<Line[]>(linesKey(number, kind))).value ?? [];
}

/** Moves the queued lines into numbered batches. A line leaves the queue in the commit that puts it in its batch. */
export async function sealBatches(runtime: Runtime): Promise<void> {
  for (;;) {
    const queued = await runtime.shared.list<{ kind: LineKind; line: Line }>(OUTBOX, { limit: BATCH_LINES });
    if (queued.length === 0) return;
    const number = (await listBatches(runtime)).length + 1;
    const lines = new Map<LineKind, Line[]>();
    let size = 0;
    // A stored value has a limit, so unusually long lines end a batch early.
    const taken = queued.filter(({ value }) => {
      size += JSON.stringify(value.line).length;
      return size < 12_000_000;
    });
    for (const { value } of taken) if (!lines.get(value.kind)?.push(value.line)) lines.set(value.kind, [value.line]);
    const counts = Object.fromEntries([...lines].map(([kind, list]) => [kind, list.length]));
    const payoutMinor = (lines.get("payouts") ?? []).reduce((sum, line) => sum + Number(line.amount_minor), 0);
    await runtime.shared.commit([
      {
        key: BATCHES + padded(number),
        version: 0,
        value: { number, counts, payoutMinor, written: false } satisfies Batch,
      },
      ...[...lines].map(([kind, value]) => ({ key: linesKey(number, kind), version: 0, value })),
      ...taken.map(({ key, version }) => ({ key, version, value: undefined })),
    ]);
  }
}
