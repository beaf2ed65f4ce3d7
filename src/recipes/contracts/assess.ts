import type { Matter, Question, Waiver } from "./case.js";
import type { Working } from "./editing/working.js";
import { type Draft, quoteOf } from "./reading/draft.js";
import { clip } from "./reading/fold.js";
import type { Span } from "./reading/lines.js";
import { locate } from "./reading/locate.js";
import { sidesCalled } from "./reading/parties.js";
import { graded, type Identified, identify } from "./rules/check.js";
import { aliasOf, type Fault, type Query, type Severity, say } from "./rules/finding.js";

/** A finding of the model reviewer. */
export interface Opinion {
  rule: string;
  severity: Severity;
  quote: string;
  problem: string;
  fix?: string | null;
  needs_fact?: boolean | null;
  favours?: string | null;
}

export interface Assessment {
  /** Errors first. What favours our side is here as a warning. */
  open: Identified[];
  waived: (Identified & Waiver)[];
  /** What no editor may touch. */
  kept: Identified[];
  side: number | undefined;
}

const LEAST_QUOTE = 2;

/** Where an opinion's quote stands. A model may put the paragraph's number in front, as it was shown. */
export function placeOf({ lines }: Draft, { quote }: Pick<Opinion, "quote">): Span | undefined {
  const words = quote.replace(/^\[\d+\] */, "").trim();
  const unlabelled = words.replace(/^(?:\(?[\da-z]{1,3}(?:\.\d+)*[.)、]?|第.{1,4}条|[•-]) +/, "");
  return words.length < LEAST_QUOTE ? undefined : (locate(lines, words)[0] ?? locate(lines, unlabelled)[0]);
}

function faultsIn({ draft, faults }: Working, opinions: readonly Opinion[]): Identified[] {
  const found = opinions.flatMap((opinion): Fault[] => {
    const span = placeOf(draft, opinion);
    const { rule, severity, problem, fix, needs_fact, favours } = opinion;
    const isKnown = faults.some(
      (each) =>
        each.rule === rule &&
        each.span?.line === span?.line &&
        each.span &&
        span &&
        each.span.start < span.end &&
        span.start < each.span.end &&
        (each.severity === "error" ||
          (rule === "clarity.vague-term" && quoteOf(draft, span).toLowerCase() === each.subject)),
    );
    const message = fix ? `${problem} ${fix}` : problem;
    const gainer = favours ? sidesCalled(draft.sides, favours)[0] : undefined;
    return span && !isKnown
      ? [
          {
            rule,
            severity,
            span,
            subject: "reviewer",
            message: say(message, message),
            fact: needs_fact === true,
            favours: gainer,
          },
        ]
      : [];
  });
  return identify(draft, graded(draft.playbook, found));
}

/** The findings that stand, once waivers and our side's interest are taken into account. */
export function assess(working: Working, { party, waivers }: Matter, opinions: readonly Opinion[] = []): Assessment {
  const { draft } = working;
  const side = party === undefined ? undefined : sidesCalled(draft.sides, party)[0];
  const result: Assessment = { open: [], waived: [], kept: [], side };
  for (const fault of [...working.faults, ...faultsIn(working, opinions)]) {
    const waiver = [fault.id, fault.rule]
      .filter((name) => Object.hasOwn(waivers, name))
      .map((name) => waivers[name])[0];
    const isOurs = side !== undefined && fault.favours === side;
    if (waiver || isOurs) result.kept.push(fault);
    if (waiver) result.waived.push({ ...fault, ...waiver });
    else if (isOurs) {
      const who = aliasOf(draft, side);
      const message = say(
        `对${who}有利，予以保留。${fault.message.zh}`,
        `In ${who}'s favour, so it is left as it is. ${fault.message.en}`,
      );
      result.open.push({ ...fault, severity: "warning", message, fix: undefined, queries: undefined });
    } else result.open.push(fault);
  }
  result.open.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  return result;
}

/** The errors that an editor can work on. Code alone needs a fix from the playbook. */
export function editable({ open }: Assessment, { isForm }: Matter, hasModel: boolean): Identified[] {
  return open.filter(
    ({ severity, fact, fix, mechanical }) =>
      severity === "error" && !fact && (mechanical || (!isForm && (hasModel || fix))),
  );
}

/** An error that no editor settled goes to a person, who may word it. */
function wordingQuery({ id: name, span, quote, message, fix = [] }: Identified): Query[] {
  const id = `wording_${name.slice(-6)}`;
  if (!span) {
    const text = say(`${message.zh}请给出要增加的条款。`, `${message.en} Give the clause to add.`);
    return fix.slice(0, 1).map((place) => ({ id, text, apply: (answer) => [{ ...place, text: answer }] }));
  }
  const words = clip(quote, 200);
  const text = say(
    `${message.zh}请给出新的措辞，以替换：“${words}”`,
    `${message.en} Give new wording in place of: "${words}"`,
  );
  return [{ id, text, apply: (answer) => [{ span, text: answer }] }];
}

export interface Asked extends Question {
  query: Query;
  fault: Identified;
}

/** Everything that a person could answer, in the order of the draft. */
export function queriesOf(working: Working, { open }: Assessment, { language }: Matter): Asked[] {
  const lineOf = ({ query, fault }: Asked): number =>
    typeof query.id === "string"
      ? (fault.span?.line ?? working.draft.lines.length)
      : query.id.span.line + query.id.span.start / 1e6;
  const asked = open.flatMap((fault) =>
    (fault.queries ?? (fault.severity === "error" ? wordingQuery(fault) : [])).map(
      (query): Asked => ({
        id: working.nameOf(query),
        question: query.text[language],
        optional: fault.severity !== "error",
        query,
        fault,
      }),
    ),
  );
  return [...new Map(asked.map((each) => [each.id, each])).values()].sort((a, b) => lineOf(a) - lineOf(b));
}
