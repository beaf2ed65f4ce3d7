import { assess, queriesOf } from "../assess.js";
import type { Matter } from "../case.js";
import { type Opinion, standing } from "../opinions.js";
import type { Text } from "../playbook.js";
import { say } from "../rules/finding.js";
import type { Revision } from "./revision.js";
import type { Amendment, Working } from "./working.js";

export interface Answer {
  text: string;
  by: string;
}

export interface Filled {
  revision: Revision;
  /** The reviewer's errors that no answer settled. */
  opinions: Opinion[];
  used: Record<string, Answer>;
  /** Why the others were not. */
  unused: { id: string; text: string; why: Text }[];
}

const NOT_NEEDED = say(
  "该处不再需要填写，或属于未选择的选项。",
  "That place no longer needs it, or belongs to an alternative that was not chosen.",
);

const CELL_ERROR = /^#(?:NAME\?|N\/A|(?:NAME|REF|VALUE|DIV\/0|NUM|NULL|SPILL|CALC)!)$|^#{3,}$/i;
const NO_VALUE = say("这是电子表格的错误值。请填写内容本身。", "That is a spreadsheet's error. Give the value itself.");

/** Writes people's answers into the draft. Choices go first, so that nothing is written into an alternative that they pass over. */
export function fillIn(
  start: Working,
  matter: Matter,
  opinions: readonly Opinion[],
  answers: Readonly<Record<string, Answer>>,
  round: number,
): Filled {
  const left = new Map(Object.entries(answers));
  const filled: Filled = { revision: start.revision, opinions: [...opinions], used: {}, unused: [] };
  for (let working = start; left.size > 0; working = working.with(filled.revision)) {
    const answered = queriesOf(working, assess(working, matter, filled.opinions), matter).filter(({ id }) =>
      left.has(id),
    );
    const choice = answered.filter(({ id }) => id.startsWith("choice_"));
    if (answered.length === 0) break;
    const amendments = (choice.length > 0 ? choice : answered).flatMap(({ id, query, fault }): Amendment[] => {
      const { text, by } = left.get(id) as Answer;
      const fixes = CELL_ERROR.test(text) ? NO_VALUE : query.apply(text);
      const why = matter.language === "zh" ? `由 ${by} 提供。` : `Given by ${by}.`;
      if (Array.isArray(fixes)) return [{ fixes, reason: { id, rule: fault.rule, text: why, by: "person", round } }];
      filled.unused.push({ id, text, why: fixes });
      left.delete(id);
      return [];
    });
    const { revision, made } = working.amend(amendments);
    const settled = answered.filter(({ id }) => made.some(({ reason }) => reason.id === id));
    filled.opinions = standing(
      working,
      filled.opinions,
      settled.map(({ fault }) => fault.id),
    );
    filled.revision = revision;
    for (const { reason } of made) {
      filled.used[reason.id] = left.get(reason.id) as Answer;
      left.delete(reason.id);
    }
  }
  filled.unused.push(...[...left].map(([id, { text }]) => ({ id, text, why: NOT_NEEDED })));
  return filled;
}
