import type { Origin } from "./editing/revision.js";
import type { Working } from "./editing/working.js";
import { type Draft, quoteOf } from "./reading/draft.js";
import { squeeze, tidy } from "./reading/fold.js";
import { groupBy } from "./reading/group.js";
import { type Line, meet, type Span } from "./reading/lines.js";
import { locate, locateQuote } from "./reading/locate.js";
import { sidesCalled } from "./reading/parties.js";
import type { Range } from "./reading/quantities.js";
import { splitSentences } from "./reading/sentences.js";
import { graded, type Identified, RULE_IDS, shortHash } from "./rules/check.js";
import { type Fault, type Severity, say } from "./rules/finding.js";

/** A finding as the model reviewer gives it. */
export interface Remark {
  rule: string;
  severity: Severity;
  quote: string;
  /** As it was shown, from 1. */
  paragraph?: number | null;
  problem: string;
  fix?: string | null;
  needs_fact?: boolean | null;
  favours?: string | null;
}

/** A remark that is tied to its place, which it keeps however the draft is edited around it. */
export interface Opinion extends Remark {
  origin: Origin;
  /** In the original paragraph, if there is one. */
  range?: Range;
}

function ruleOf(given: string): string {
  const name = given.trim().toLowerCase();
  if (RULE_IDS.includes(name)) return name;
  return `${/completeness|clarity|fairness/.exec(name)?.[0] ?? "compliance"}.other`;
}

/** Nothing, if it quotes nothing real. `from` is the first paragraph that the reviewer was shown. */
export function pin(working: Working, remark: Remark, from: number): Opinion | undefined {
  // A model may put the paragraph's number in front, as it was shown.
  const [, shown, quote = ""] = /^\s*(?:\[(\d+)\])?(.*)$/s.exec(remark.quote) ?? [];
  const named = remark.paragraph ?? (shown === undefined ? undefined : Number(shown));
  const distance = ({ line }: Span): number =>
    named === undefined ? Number(line < from) : Math.abs(line - (named - 1));
  const [span] = locateQuote(working.draft.lines, quote.trim()).sort((a, b) => distance(a) - distance(b));
  if (!span) return undefined;
  const was = working.trace(span);
  return {
    ...remark,
    rule: ruleOf(remark.rule),
    quote: quoteOf(working.draft, span),
    problem: tidy(remark.problem),
    fix: remark.fix && tidy(remark.fix),
    origin: working.originOf(span.line),
    range: was && { start: was.start, end: was.end },
  };
}

/** Nothing, once the words are gone from there. The same words elsewhere are another matter. */
function placeOf(working: Working, { origin, range, quote }: Opinion): Span | undefined {
  const line = working.draft.lines[working.lineOf(origin)];
  return locate(line ? [line] : [], quote).find((span) => {
    const was = working.trace(span);
    return !was || !range || (was.start <= range.end && range.start <= was.end);
  });
}

/** Whether the code rules have found the same. */
function isKnown({ draft, faults }: Working, rule: string, span: Span): boolean {
  return faults.some(
    (each) =>
      each.rule === rule &&
      each.span?.line === span.line &&
      meet(each.span, span) &&
      (each.severity === "error" ||
        (rule === "clarity.vague-term" && quoteOf(draft, span).toLowerCase() === each.subject)),
  );
}

/** A reviewer seldom quotes the same words twice, so the name comes from the sentence, and from which of its copies it is. */
function idOf({ lines }: Draft, rule: string, span: Span): string {
  const { text } = lines[span.line] as Line;
  const { start, end } = splitSentences(text, 0).find((sentence) => meet(sentence, span)) ?? span;
  const sentence = text.slice(start, end);
  const copies = lines.slice(0, span.line).filter((line) => line.text.includes(sentence)).length;
  return `${rule.split(".").at(-1)}-${shortHash(`${rule}\nreviewer\n${squeeze(sentence)}\n${copies}`)}`;
}

interface Placed {
  opinion: Opinion;
  span: Span;
}

/** The opinions whose words are still there, by id. Those under one rule on one sentence are one finding. */
function byId(working: Working, opinions: readonly Opinion[]): Map<string, Placed[]> {
  const placed = opinions.flatMap((opinion) => {
    const span = placeOf(working, opinion);
    return span && !isKnown(working, opinion.rule, span) ? [{ opinion, span }] : [];
  });
  return groupBy(placed, ({ opinion, span }) => idOf(working.draft, opinion.rule, span));
}

function faultOf(draft: Draft, id: string, placed: readonly Placed[]): Identified[] {
  const opinions = placed.map(({ opinion }) => opinion);
  const errors = opinions.filter(({ severity }) => severity === "error");
  const { rule, severity, favours } = errors[0] ?? (opinions[0] as Opinion);
  const span = placed
    .map((each) => each.span)
    .reduce((a, b) => ({ line: a.line, start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
  const message = [...new Set(opinions.map(({ problem, fix }) => (fix ? `${problem} ${fix}` : problem)))].join(" ");
  const fault: Fault = {
    rule,
    severity,
    span,
    subject: "reviewer",
    message: say(message, message),
    fact: opinions.some((each) => each.needs_fact === true && each.severity === severity),
    favours: favours ? sidesCalled(draft.sides, favours)[0] : undefined,
  };
  return graded(draft.playbook, [fault]).map((each) => ({ ...each, id, quote: quoteOf(draft, span) }));
}

export function faultsIn(working: Working, opinions: readonly Opinion[]): Identified[] {
  return [...byId(working, opinions)].flatMap(([id, placed]) => faultOf(working.draft, id, placed));
}

/** The errors that stand whatever the reviewer says next: all but those that an edit or an answer has just `settled`. */
export function standing(working: Working, opinions: readonly Opinion[], settled: readonly string[]): Opinion[] {
  const isError = ({ rule, severity }: Opinion): boolean =>
    (working.draft.playbook.severity[rule] ?? severity) === "error";
  return [...byId(working, opinions.filter(isError))].flatMap(([id, placed]) =>
    settled.includes(id) ? [] : placed.map(({ opinion }) => opinion),
  );
}

/** A new reply, with the earlier errors that it does not raise again. */
export function withEarlier(working: Working, fresh: readonly Opinion[], earlier: readonly Opinion[]): Opinion[] {
  const raised = byId(working, standing(working, fresh, []));
  const unraised = [...byId(working, earlier)].flatMap(([id, placed]) =>
    placed.filter(({ span }) => !raised.get(id)?.some((each) => meet(each.span, span))),
  );
  return [...unraised.map(({ opinion }) => opinion), ...fresh];
}
