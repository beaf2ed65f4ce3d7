import { isScalar, parseDocument } from "yaml";
import { isObject } from "../journal/json.js";
import type { Language } from "../runtime/wording.js";
import type { Reward, RewardedRun } from "../sources/goals.js";
import { compile } from "./expressions/expression.js";
import { Problems, say } from "./problems.js";
import { Variables } from "./variables.js";

const [NUMBER, ANY] = [{ type: "number" }, {}];

const SCOPE = {
  id: { type: "string" },
  status: { type: "string", enum: ["done", "rejected", "cancelled", "failed"] },
  reason: ANY,
  input: ANY,
  output: ANY,
  steps: NUMBER,
  rounds: NUMBER,
  turns: NUMBER,
  tokens: NUMBER,
  usd: NUMBER,
  ms: NUMBER,
  escalations: NUMBER,
  approvals: NUMBER,
} satisfies Record<keyof RewardedRun, object>;

const NOT_AN_EXPRESSION = say(
  'A reward is one expression, such as: status == "done" && steps < 4',
  '奖励应当是一个表达式，例如：status == "done" && steps < 4',
);

/** Turns the expressions under `goals: <loop>: rewards:` into functions, and throws one error with all that is wrong. */
export function rewardsIn(
  { file, text, lang }: { file: string; text: string; lang: Language },
  loop: string,
  written: unknown,
): unknown {
  if (!isObject(written)) return written;
  const problems = new Problems(file, text, lang);
  const source = { problems, variables: new Variables(problems, false), folder: "." };
  const document = parseDocument(text);
  const rewards = Object.entries(written).map(([name, cel]): [string, Reward | undefined] => {
    const node: unknown = document.getIn(["goals", loop, "rewards", name], true);
    const [at = 0, end = 0] = (node as { range?: number[] } | undefined)?.range ?? [];
    if (typeof cel === "object") return [name, problems.add(at, NOT_AN_EXPRESSION)];
    const plain = isScalar(node) && node.type === "PLAIN";
    const expression = compile(String(cel), { kind: "scalar", at, end, text: String(cel), plain }, SCOPE, source);
    // A run that is not done has no output, so an expression that needs one leaves it out.
    const needsOutput = expression.used.has("output") && !expression.used.has("status");
    return [name, (run) => (needsOutput && run.status !== "done" ? null : (expression(run) as ReturnType<Reward>))];
  });
  problems.throwIfAny();
  return Object.fromEntries(rewards);
}
