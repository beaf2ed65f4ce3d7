import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import type { Pass, Process, Report, Runtime, Settings } from "../../index.js";
import { inBoth, inLanguage } from "../../kit.js";
import { checkTerms, type Policy, type RefundCase, type RefundOptions, refunds, refundTask } from "../refunds/index.js";
import { NOTES } from "./notes.js";
import { isUnderWay, type RefundLoop } from "./refund.js";

const FLAGS = refunds().options ?? {};

/** The refund recipe's own flags, which mean the same here. */
export const REFUND_FLAGS = Object.fromEntries(
  Object.entries(FLAGS).map(([name, flag]) => [name, { ...flag, description: `refunds: ${flag.description}` }]),
);

/** The refund recipe, set up as `run refunds` would be, and with its own folder for payout files. */
export interface RefundDoor {
  loop: RefundLoop;
  policy: Policy;
  attach(process: Process): Promise<void>;
  /** `stops` are rows that refunds under way must hear of before they go on. */
  prepare(pass: Pass, stops: readonly RefundCase[]): Promise<void>;
  report(pass: Pass): Promise<Report>;
}

/** Other changes are left to `run refunds`, since this export may be older than its last one. */
async function passOn(runtime: Runtime, loop: RefundLoop, signal: string, rows: readonly RefundCase[]): Promise<void> {
  for (const row of rows) {
    const id = `${loop.name}/${row.refund_id}`;
    const run = await runtime.get(id);
    if (!run || !isUnderWay(run)) continue;
    const version = createHash("sha256")
      .update(JSON.stringify({ ...row, others: undefined }))
      .digest("hex");
    await runtime.start(loop, row, { id, changes: { signal, version } });
  }
}

export async function openRefunds(own: RefundOptions, settings: Settings): Promise<RefundDoor> {
  const recipe = refunds(own);
  const flags = Object.entries(settings.options).filter(([name]) => name in FLAGS);
  const options = { ...settings.optionsOf?.(recipe), ...Object.fromEntries(flags) };
  const beside = (folder: string): string => join(dirname(folder), recipe.name);
  const { setup: setUp, attach, prepare, report, changes } = recipe as Required<typeof recipe>;
  const setup = await setUp({ ...settings, options, folder: beside(settings.folder) });
  const itsPass = (pass: Pass): Pass => ({ ...pass, task: recipe.name, folder: beside(pass.folder) });
  const words = NOTES[settings.lang];
  const source = options.policy ?? options.skill ?? (own.policy ? words.inCode : own.skill);
  const loop = refundTask(setup);
  return {
    loop,
    policy: setup.policy,
    attach: async (process) => attach(process, setup),
    async prepare(pass, stops) {
      await checkTerms(pass.runtime, setup);
      await prepare(itsPass(pass), setup);
      if (stops.length > 0)
        await pass.runtime.holding(loop.name, () => passOn(pass.runtime, loop, changes.signal, stops));
    },
    async report(pass) {
      const its = await (async () => report(itsPass(pass), setup))().catch(
        (error: Error): Report => ({ errors: [error.message] }),
      );
      const theirs = (its?.notes ?? []).map((note) => inBoth((lang) => NOTES[lang].refunds(inLanguage(note, lang))));
      const notes = [inBoth((lang) => NOTES[lang].terms(source, setup.gateway !== undefined)), ...theirs];
      return { ...its, notes };
    },
  };
}
