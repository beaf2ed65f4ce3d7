import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { refunds } from "loopwright/recipes/refunds";
import { testClock } from "loopwright/testing";
import { takeFile } from "../../src/sources/intake.js";
import { rig, scratch } from "./rig.js";

const USUAL = { product: "台灯", amount: "100", order_status: "待发货", requested_at: "2026-06-16" };

/** An export of these rows. Each gets its own order and the usual values, unless it says otherwise. */
export function exportOf(rows) {
  const whole = rows.map((row) => ({ refund_id: "R1", order_id: `O-${row.refund_id ?? "R1"}`, ...USUAL, ...row }));
  return stringify(whole, { header: true, columns: [...new Set(whole.flatMap(Object.keys))] });
}

/** The refund recipe in this process, on a test clock. Each pass is a restart, as each use of the command is. */
export function shop(own = {}) {
  const clock = testClock("2026-06-16T04:00:00Z");
  const { deploy } = rig({ clock });
  const [inbox, folder] = [scratch(), scratch()];
  const it = {
    clock,
    folder,
    runtime: undefined,
    problems: [],
    notes: [],
    async pass(rows = [], changes = {}) {
      const recipe = refunds({ ...own, ...changes });
      const setup = await recipe.setup({ options: {}, maxRounds: 3, lang: "en" });
      const task = recipe.task(setup);
      it.runtime = await deploy([task], { paused: true });
      await recipe.prepare({ runtime: it.runtime, task: "refunds", folder, dryRun: false }, setup);
      if (rows.length > 0) {
        writeFileSync(join(inbox, "export.csv"), exportOf(rows));
        it.problems = (await takeFile(it.runtime, { recipe, setup, task }, join(inbox, "export.csv"))).problems;
      }
      await it.runtime.drain();
      it.notes = (await recipe.report({ runtime: it.runtime, task: "refunds", folder, dryRun: false }, setup)).notes;
      return (await it.runtime.get("refunds/R1")) && it.case();
    },
    async case(id = "R1") {
      const run = await it.runtime.get(`refunds/${id}`);
      const [request] = await it.runtime.requests({ run: run.id });
      return { ...run, ...run.result, request, trouble: request?.data?.trouble?.code };
    },
    async answer(value, id = "R1") {
      await it.runtime.answer((await it.case(id)).request.id, { value });
      await it.pass();
      return it.case(id);
    },
    lines: (kind) =>
      readdirSync(folder)
        .filter((name) => name.startsWith(`${kind}-`))
        .sort()
        .flatMap((name) => parse(readFileSync(join(folder, name)), { bom: true, columns: true })),
    payouts: () => it.lines("payouts").map(({ refund_id, amount_minor }) => [refund_id, Number(amount_minor)]),
  };
  return it;
}
