import { type Sentence, sentencesOf } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { type Line, meet } from "../reading/lines.js";
import type { Range } from "../reading/quantities.js";
import { splitSentences } from "../reading/sentences.js";
import type { Identified } from "../rules/check.js";
import { isPenalty, PAY, REFUND } from "../rules/topics.js";

/** Which sentences of a paragraph a finding gives an editor. */

const REST = either(/余款|尾款|其余|剩余/, /\b(?:balance|remain(?:der|ing))\b/);
const MILESTONE = either(/(?:签订|生效|验收|交付|到货|上线)[^，]{0,6}[后时]/, /% (?:on|upon|after|at)\b/);
const OTHER_SUM = either(
  /利息|奖金|佣金|赔偿|差旅|税率|保险|总价[为是]/,
  /\b(?:interest|bonus|commission|expenses|credits?|insurance|tax rate|(?:price|total) is)\b/,
);

function isInstalment(sentence: Sentence): boolean {
  const { text, rates, money } = sentence;
  if (REFUND.test(text) || OTHER_SUM.test(text) || isPenalty(sentence)) return false;
  return PAY.test(text) ? rates.length + money.length > 0 || REST.test(text) : rates.length > 0 && MILESTONE.test(text);
}

/** In the paragraph's order. A schedule runs over several sentences, and one cannot change without the others. */
export function grantedIn(line: Line, { rule, span, related = [] }: Identified): Range[] {
  const sentences = splitSentences(line.text, 0);
  if (span?.line !== line.index) return related.includes(line.index) ? sentences : [];
  const schedule = rule === "fairness.payment" ? sentencesOf(line).filter(isInstalment) : [];
  const named = [span, ...schedule.map((each) => each.span)];
  return sentences.filter((sentence) => named.some((each) => meet(sentence, each)));
}

/** What stands in place of the granted sentences after an edit. Nothing, if any other has changed. */
export function inPlaceOf(granted: readonly Range[], before: string, after: string): string | undefined {
  const [first, last] = [granted[0], granted.at(-1)];
  if (!first || !last) return undefined;
  const [head, tail] = [before.slice(0, first.start), before.slice(last.end).trimStart()];
  if (!after.startsWith(head) || !after.endsWith(tail) || after.length < head.length + tail.length) return undefined;
  let [now, rest] = ["", after.slice(head.length, after.length - tail.length)];
  for (const [index, { start }] of granted.entries()) {
    const between = before.slice(granted[index - 1]?.end ?? start, start).trim();
    const at = rest.indexOf(between);
    if (at < 0) return undefined;
    [now, rest] = [now + rest.slice(0, at), rest.slice(at + between.length)];
  }
  return (now + rest).trim();
}
