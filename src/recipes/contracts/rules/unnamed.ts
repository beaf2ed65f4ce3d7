import { type Draft, quoteOf } from "../reading/draft.js";
import { escaped, leadUpTo } from "../reading/fold.js";
import { type Line, overlap, type Span } from "../reading/lines.js";
import { aliasOf, type Fault, type Fix, type Query, say } from "./finding.js";
import { hasCoverPage } from "./signatures.js";

/** Writes an answer into a blank, without saying twice what is printed beside it: "5个工作日" before 个工作日内. */
export function fill(line: Line, span: Span, answer: string): Fix {
  const [before, after] = [line.text.slice(0, span.start), line.text.slice(span.end)];
  let text = answer;
  const unit =
    /(?<=[\d\p{Script=Han}]) ?(?:个?工作日|个月|万?元|[%年月日天份]|人民法院|仲裁委员会)$|(?<=\d) (?:business )?(?:days|months|years)$/u.exec(
      text,
    )?.[0];
  if (unit && after.trimStart().startsWith(unit.trim())) text = text.slice(0, -unit.length);
  const sign = /^(?:人民币|[¥$€£]|USD|RMB) ?/.exec(text)?.[0];
  if (sign && before.trimEnd().endsWith(sign.trim())) text = text.slice(sign.length);
  const pad = (beside: string, needsSpace: RegExp): string =>
    needsSpace.test(beside) && !/\p{Script=Han}/u.test(line.text) && line.text.slice(span.start, span.end).trim() === ""
      ? " "
      : "";
  return { span, text: pad(before.slice(-1), /[A-Za-z:,;)]/) + text + pad(after.slice(0, 1), /[A-Za-z(]/) };
}

function partyQuery(draft: Draft, index: number): { query: Query; taken: Span[] } {
  const { gaps = [] } = draft.sides[index] ?? {};
  const who = aliasOf(draft, index);
  const standIn = gaps
    .map((gap) => quoteOf(draft, gap))
    .find((text) => /[xX_*×]/.test(text) && /公司|Ltd|Inc/.test(text));
  const isShared = draft.sides.some(
    (side, other) => other !== index && side.gaps.some((gap) => quoteOf(draft, gap) === standIn),
  );
  const copies =
    standIn && !isShared
      ? draft.lines.flatMap(({ index: line, block }) =>
          [...block.text.matchAll(new RegExp(escaped(standIn), "g"))].map(({ index: start }) => ({
            line,
            start,
            end: start + standIn.length,
          })),
        )
      : [];
  const taken = [...gaps, ...copies.filter((copy) => !gaps.some((gap) => overlap(gap, copy)))];
  const isLabel = ({ line, start }: Span): boolean =>
    /^[^。]{0,30}: *$/.test(draft.lines[line]?.text.slice(0, start) ?? "");
  const beside = draft.sides
    .flatMap(({ places }) => places)
    .find((place) => !draft.lines[place.line]?.signing && isLabel(place));
  const isInHead = taken.some(({ line }) => !draft.lines[line]?.signing);
  const after = beside ? beside.line - (index === 0 ? 1 : 0) : 0;
  const apply = (name: string): Fix[] => [
    ...taken.map((span) => fill(draft.lines[span.line] as Line, span, name)),
    ...(isInHead ? [] : [{ after, text: draft.language === "zh" ? `${who}：${name}` : `${who}: ${name}` }]),
  ];
  return {
    query: {
      id: `party_${"abcdefgh"[index] ?? index}`,
      text: say(`${who}的全称是什么？`, `What is the full legal name of ${who}?`),
      apply,
    },
    taken,
  };
}

/** The sides that have no name, and the blanks that naming them will fill. */
export function partyFaults(draft: Draft): { faults: Fault[]; taken: Span[] } {
  const rule = "completeness.parties";
  if (hasCoverPage(draft))
    return {
      faults: [
        {
          rule,
          severity: "warning",
          subject: "elsewhere",
          message: say(
            "当事人在另页载明，不在本文件中。",
            "The parties are named on a separate page, which is not in this file.",
          ),
        },
      ],
      taken: [],
    };
  const taken: Span[] = [];
  const faults = draft.sides.flatMap(({ name, gaps, places }, index): Fault[] => {
    const who = aliasOf(draft, index);
    const place = gaps[0] ?? places[0];
    const span = place && {
      line: place.line,
      start: place.start - leadUpTo(draft.lines[place.line]?.text ?? "", place.start, 40).length,
      end: place.end,
    };
    if (name)
      return /某某|^某(?:公司|单位)$/.test(name)
        ? [
            {
              rule,
              severity: "warning",
              span,
              subject: who,
              message: say(`${who}的名称像是化名。`, `The name of ${who} looks like a stand-in.`),
            },
          ]
        : [];
    const asked = partyQuery(draft, index);
    taken.push(...asked.taken);
    return [
      {
        rule,
        severity: "error",
        span,
        subject: who,
        message: say(`未写明${who}的名称。`, `${who} is not named.`),
        fact: true,
        queries: [asked.query],
      },
    ];
  });
  return { faults, taken };
}
