import type { Context, Pass } from "../../index.js";
import type { RefundCase, RefundResult } from "./case.js";
import { formatMoney } from "./money.js";
import type { Trouble } from "./troubles.js";

/** One refund's share of its order, before any fee. */
interface Share {
  refund: string;
  minor: number;
  /** `open`: it is known only from an export. `promised`: it waits for a carrier or a return. `firm`: it is paid, or about to be. */
  state: "open" | "promised" | "firm";
  /** It was taken for a payout from here, and not noted from an export or a clerk's word. */
  claimed?: boolean;
}

/** An order's refunds over all runs. `refused` says why the last change did not get its share. */
interface Ledger {
  shares: Share[];
  refused?: Trouble;
}

const keyOf = (row: Pick<RefundCase, "order_id">): string => `refunds/order/${row.order_id}`;

/** The other refunds on the order: what runs have noted, brought up to date by the rows beside this one. */
function othersOf(ledger: Ledger | undefined, row: RefundCase): Share[] {
  const shares = new Map((ledger?.shares ?? []).map((share) => [share.refund, share]));
  for (const { refund_id: refund, status, minor } of row.others) {
    const noted = shares.get(refund);
    if (noted?.state === "firm") continue;
    if (status === "withdrawn") shares.delete(refund);
    else if (status === "refunded") shares.set(refund, { refund, minor: minor ?? row.paid_minor ?? 0, state: "firm" });
    else if (!noted) shares.set(refund, { refund, minor: 0, state: "open" });
  }
  shares.delete(row.refund_id);
  return [...shares.values()];
}

const sum = (shares: readonly Share[]): number => shares.reduce((total, { minor }) => total + minor, 0);

function withShare(ledger: Ledger | undefined, row: RefundCase, share: Omit<Share, "refund"> | undefined): Share[] {
  const rest = (ledger?.shares ?? []).filter(({ refund }) => refund !== row.refund_id);
  return share ? [...rest, { refund: row.refund_id, ...share }] : rest;
}

/** Notes a share without any check, or with `undefined` gives it up. */
export async function noteShare(
  ctx: Context,
  step: string,
  row: RefundCase,
  share: Omit<Share, "refund"> | undefined,
): Promise<void> {
  await ctx.shared.update<Ledger>(step, keyOf(row), (ledger) => ({ shares: withShare(ledger, row, share) }));
}

export interface Wanted {
  minor: number;
  /** Absent when nothing is to be kept, and only the check matters. */
  state?: "promised" | "firm";
  paid: number;
  /** The export or a clerk gave this refund an amount of its own. */
  stated: boolean;
  currency: string;
}

/** Takes a share of the order in one atomic step, or gives the reason why it cannot be had. */
export async function claimShare(
  ctx: Context,
  step: string,
  row: RefundCase,
  wanted: Wanted,
): Promise<Trouble | undefined> {
  const { minor, state, paid, stated, currency } = wanted;
  const after = await ctx.shared.update<Ledger>(step, keyOf(row), (ledger) => {
    const others = othersOf(ledger, row);
    const total = sum(others) + minor;
    let refused: Trouble | undefined;
    if (!stated && others.length > 0)
      refused = { code: "several_refunds", value: others.map(({ refund }) => refund).join(", ") };
    else if (total > paid)
      refused = { code: "over_paid", value: `${formatMoney(total, currency)} > ${formatMoney(paid, currency)}` };
    // A refund that was refused its share keeps what it had, since that may be money which has already gone.
    return {
      shares: refused ? (ledger?.shares ?? []) : withShare(ledger, row, state && { minor, state, claimed: true }),
      refused,
    };
  });
  return after.refused;
}

/** A cancelled run executes no more code, so its share is given up from outside, unless money may have gone. */
export async function releaseCancelled({ runtime, task }: Pass): Promise<void> {
  for (const run of await runtime.runs({ task, status: "cancelled" })) {
    const order = (run.result as RefundResult | null)?.details.order_id;
    const key = keyOf({ order_id: order ?? "" });
    const { value: ledger, version } = await runtime.shared.get<Ledger>(key);
    const own = ledger?.shares.find(({ refund, claimed }) => claimed && `${task}/${refund}` === run.id);
    if (!own) continue;
    const began = (await runtime.events(run.id)).some(
      ({ type, path }) => type === "attempt.started" && path.endsWith(" pay"),
    );
    if (!began)
      await runtime.shared.commit([
        { key, version, value: { shares: ledger?.shares.filter((share) => share !== own) } },
      ]);
  }
}
