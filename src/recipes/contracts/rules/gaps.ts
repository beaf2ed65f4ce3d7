import type { Text } from "../playbook.js";
import { type Blank, labelBefore } from "../reading/blanks.js";
import type { Choice } from "../reading/choices.js";
import { type Draft, quoteOf, sentencesOf } from "../reading/draft.js";
import { clip, fold, leadUpTo, squeeze } from "../reading/fold.js";
import { groupBy } from "../reading/group.js";
import { type Line, overlap, type Span } from "../reading/lines.js";
import { isNegative, moneyIn } from "../reading/quantities.js";
import { OTHER, ruleFor, ruleForChoice } from "./blank-topics.js";
import { NO_AMOUNT, priceText } from "./elements.js";
import { type Fault, type Fix, NEGATIVE_SUM, type Query, say } from "./finding.js";
import { isTotalLabel } from "./prices.js";
import { fill, partyFaults } from "./unnamed.js";

/** Under what a short line stands: the side that it describes, or the words that introduce it. */
function headOf({ sides }: Draft, { index, clause, topic, row }: Line): string {
  const above = sides.flatMap(({ aliases, places }) => places.map(({ line }) => ({ line, alias: aliases[0] ?? "" })));
  const side = above.filter(({ line }) => line <= index && index - line < 16).sort((a, b) => b.line - a.line)[0];
  if (clause < 0 && side) return side.alias;
  return clip(
    row
      ? (row[0]?.text ?? "")
      : (topic
          .trim()
          .split(/ (?=[一-龥\d])/)
          .at(-1) ?? ""),
    40,
  ).replace(/:$/, "");
}

/** A blank among its words, so that a person can tell which is meant. */
function contextOf(draft: Draft, line: Line, { start, end }: Span): string {
  const others = [...line.blanks, ...line.boxes]
    .filter((each) => each.start !== start)
    .sort((a, b) => b.start - a.start);
  const shown = (from: number, to: number): string =>
    others
      .filter((each) => each.start >= from && each.end <= to)
      .reduce(
        (text, each) =>
          text.slice(0, each.start - from) +
          (!("ticked" in each) ? "＿" : each.ticked ? "☑" : "☐") +
          text.slice(each.end - from),
        line.block.text.slice(from, to),
      );
  const after = shown(end, line.text.length);
  const before = shown(0, start);
  const around = `${leadUpTo(before, before.length, 40)}【？】${/^.{0,24}\w{0,24}/su.exec(after)?.[0]}`;
  const heads =
    around.length < 24 ? [headOf(draft, line), line.column?.includes("{") ? "" : clip(line.column ?? "", 30)] : [];
  return [...heads, around].filter((part) => part && !(part !== around && around.includes(part))).join(" · ");
}

/** Says on which alternatives a place depends. Nothing, if one of them was passed over for another. */
function provisoOf(draft: Draft, span: Span): Text | undefined {
  const conditions = draft.conditions(span);
  if (conditions.some(({ choice }) => choice.options.some(({ chosen }) => chosen))) return undefined;
  const names = conditions.map(({ option }) => `“${clip(option.name, 20)}”`).join(", ");
  return names ? say(`（仅在选择 ${names} 时填写）`, ` (only with choice ${names})`) : say("", "");
}

function choiceQuery(draft: Draft, { options, selector }: Choice, span: Span, proviso: Text): Query {
  const list = options
    .map(({ name, spans: [first] }, index) =>
      selector && first ? clip(quoteOf(draft, first), 24) : `${index + 1}. ${name}`,
    )
    .join("  ");
  const apply = (answer: string): Fix[] | Text => {
    const whole = options.find(({ name }) => squeeze(name) === squeeze(answer));
    const picks = whole
      ? [whole]
      : fold(answer)
          .split(/[,，、;； ]+/)
          .map((word) =>
            options.find(({ name }, index) => [name, String(index + 1)].includes(word.replace(/[()第种]/g, ""))),
          );
    if (picks.some((pick) => !pick)) return say(`请从以下各项中选择：${list}`, `Choose from: ${list}`);
    if (selector) return [{ span: selector, text: picks.map((pick) => pick?.name).join("、") }];
    return options.flatMap(({ box }, index) => {
      const [isPicked, mark] = [picks.includes(options[index]), box ? quoteOf(draft, box) : ""];
      const text = isPicked ? (/^[[(]/.test(mark) ? `${mark[0]} x ${mark.at(-1)}` : "☑") : "☐";
      return box && (isPicked || mark.startsWith("{")) ? [{ span: box, text }] : [];
    });
  };
  const lead = clip(
    (selector
      ? contextOf(draft, draft.lines[span.line] as Line, span)
      : labelBefore(draft.lines[span.line]?.text ?? "", span.start)) || headOf(draft, draft.lines[span.line] as Line),
    70,
  );
  return {
    id: { stem: "choice", span },
    text: say(`${lead} 请选择${proviso.zh}：${list}`, `${lead} Choose${proviso.en}: ${list}`),
    apply,
  };
}

interface Gap {
  rule: string;
  span: Span;
  query: Query;
}

function blankQuery(draft: Draft, line: Line, blank: Blank, rule: string, proviso: Text): Query {
  const span = { line: line.index, start: blank.start, end: blank.end };
  const [before, after] = [line.text.slice(0, blank.start), line.text.slice(blank.end)];
  const isSum = rule === "completeness.amount" || /金额为 *$/.test(before);
  const hasUnit =
    /[¥$€£]\s*$|(?:USD|RMB) *$/.test(before) || /^ *(?:万?元|dollars)/.test(after) || line.column?.includes("元");
  const apply = (answer: string): Fix[] | Text => {
    if (
      /^ *(?:个|[日天%‰年月份]|工作日|(?:business )?days)/.test(after) &&
      !/[\d零一二两三四五六七八九十壹贰叁肆伍陆柒捌玖拾半/]|^[a-z -]+$/i.test(fold(answer))
    )
      return say("请给出一个数字。", "Give a number.");
    if ((isSum || hasUnit || after.startsWith("%")) && isNegative(fold(answer))) return NEGATIVE_SUM;
    const isFigure = /^[\d,.]+万?$/.test(fold(answer));
    const text = isSum && isFigure && !hasUnit ? priceText(draft, answer) : answer;
    if (
      isSum &&
      isTotalLabel(labelBefore(line.text, blank.start)) &&
      !/\d/.test(fold(answer)) &&
      moneyIn(`${answer}元`).length === 0
    )
      return NO_AMOUNT;
    return typeof text === "string" ? [fill(line, span, text)] : text;
  };
  const context = `${blank.name ? `${clip(blank.name, 80)}: ` : ""}${contextOf(draft, line, span)}`;
  return {
    id: { stem: rule === OTHER ? "blank" : (/\w+$/.exec(rule)?.[0] as string), span },
    text: say(context + proviso.zh, context + proviso.en),
    apply,
  };
}

function gapsIn(draft: Draft, taken: readonly Span[]): Gap[] {
  const selectors = new Map(
    draft.choices.flatMap((choice) =>
      choice.selector ? [[`${choice.selector.line} ${choice.selector.start}`, choice] as const] : [],
    ),
  );
  const takenLines = new Set(taken.map(({ line }) => line));
  const gaps = draft.lines.flatMap((line) =>
    line.blanks.flatMap((blank, index): Gap[] => {
      const span = { line: line.index, start: blank.start, end: blank.end };
      const proviso = provisoOf(draft, span);
      const isToSign = line.signing && (!blank.name || /签字|盖章|[年月日]$|signature|date/i.test(blank.name));
      const lead = line.text.slice(0, blank.start);
      const followsSum =
        /\(?大写[:)]* *(?:人民币)? *$/.test(lead) && (index > 0 || moneyIn(lead.replaceAll(" ", "")).length > 0);
      if (
        !proviso ||
        line.aside ||
        isToSign ||
        followsSum ||
        (takenLines.has(line.index) && taken.some((each) => overlap(each, span)))
      )
        return [];
      const { rule, optional } = ruleFor(line, blank);
      const choice = selectors.get(`${span.line} ${span.start}`);
      const query = choice ? choiceQuery(draft, choice, span, proviso) : blankQuery(draft, line, blank, rule, proviso);
      return [{ rule: proviso.en ? OTHER : rule, span, query: { ...query, optional: optional || proviso.en !== "" } }];
    }),
  );
  const boxes = draft.choices.flatMap((choice): Gap[] => {
    const span = choice.options[0]?.box;
    const proviso = span && provisoOf(draft, { ...span, end: span.start });
    if (!span || !proviso || draft.lines[span.line]?.aside || choice.options.some(({ chosen }) => chosen)) return [];
    const rule =
      proviso.en === "" && choice.options.length > 1
        ? ruleForChoice(draft.lines[span.line] as Line, choice, span)
        : OTHER;
    return [{ rule, span, query: { ...choiceQuery(draft, choice, span, proviso), optional: rule === OTHER } }];
  });
  return [...gaps, ...boxes].sort((a, b) => a.span.line - b.span.line || a.span.start - b.span.start);
}

/** Everything that waits to be filled in: one finding for each rule, with a question for each blank. */
export function unfilled(draft: Draft): Fault[] {
  const { faults, taken } = partyFaults(draft);
  const groups = groupBy(gapsIn(draft, taken), ({ rule, query }) => `${rule} ${query.optional}`);
  for (const gaps of groups.values()) {
    const { rule, span, query } = gaps[0] as Gap;
    const line = draft.lines[span.line] as Line;
    const sentence = sentencesOf(line).find((each) => overlap(each.span, span))?.span;
    const severity = query.optional ? "warning" : "error";
    const message =
      gaps.length === 1
        ? say("此处尚未填写。", "This is not filled in.")
        : say(
            `此处及同类共 ${gaps.length} 处尚未填写。`,
            `This and ${gaps.length - 1} more like it are not filled in.`,
          );
    faults.push({
      rule,
      severity,
      span: sentence ?? { line: span.line, start: 0, end: line.text.length },
      subject: `blank ${severity}`,
      message,
      fact: true,
      queries: gaps.map((gap) => gap.query),
    });
  }
  return faults;
}

/** A printed form, of which only the blanks may change. */
export function isForm({ lines, sides }: Draft): boolean {
  const blanks = lines.reduce((count, line) => count + (line.signing || line.aside ? 0 : line.blanks.length), 0);
  return blanks >= 40 || (blanks >= 10 && sides.every(({ name }) => !name));
}
