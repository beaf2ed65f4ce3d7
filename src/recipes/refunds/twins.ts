import type { Context } from "../../index.js";
import type { RefundCase } from "./case.js";
import type { Trouble } from "./troubles.js";

/** What a spreadsheet leaves of an id that it took for a number: no leading zeros, and 15 digits. */
function resaved(id: string): string {
  if (!/^\d+$/.test(id)) return id;
  const digits = id.replace(/^0+(?=\d)/, "");
  return digits.slice(0, 15).padEnd(digits.length, "0");
}

/** Notices a refund that has come before under another id, because one of the two exports went through a spreadsheet. */
export async function findTwin(ctx: Context, { refund_id, order_id }: RefundCase): Promise<Trouble | undefined> {
  if (!/^\d+$/.test(refund_id)) return undefined;
  const damaged = resaved(refund_id);
  const key = `refunds/ids/${resaved(order_id)}/${damaged}`;
  const ids = await ctx.shared.update<string[]>("id", key, (known = []) =>
    known.includes(refund_id) ? known : [...known, refund_id],
  );
  const twin = ids.slice(0, ids.indexOf(refund_id)).find((earlier) => earlier === damaged || refund_id === damaged);
  return twin === undefined ? undefined : { code: "twin", value: twin };
}
