import { fileURLToPath } from "node:url";
import type { LanguageModel, Model } from "loopwright";
import { type Comparison, compare, evaluate, type Scorer } from "loopwright/evals";
import { type Bank, expenses } from "../expenses/expenses.js";

const cases = fileURLToPath(new URL("claims.jsonl", import.meta.url));

/** Whether a cheaper model books claims as well as the one in use. The bank is never called. */
export async function tryCheaper(
  current: Model | LanguageModel,
  cheaper: Model | LanguageModel,
  bank: Bank,
): Promise<Comparison> {
  const firstTime: Scorer = ({ rounds }) => ({ pass: rounds === 1, why: `It took ${rounds} rounds.` });
  const options = { trials: 5, scorers: { firstTime } };
  const before = await evaluate(expenses(current, bank), cases, options);
  const after = await evaluate(expenses(cheaper, bank), cases, options);
  if (!before.complete || !after.complete) throw new Error("Some trials could not be scored.");
  return compare(before, after);
}
