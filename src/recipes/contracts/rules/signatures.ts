import type { Draft } from "../reading/draft.js";
import { aliasOf, type Fault, say, wording } from "./finding.js";

/** Standard terms name and bind their parties on a separate page. */
export const hasCoverPage = ({ sentences, sides }: Draft): boolean =>
  sides.every(({ places }) => places.length === 0) &&
  sentences
    .slice(0, 40)
    .some(({ text }) => /cover page|order form|by (?:clicking|using|accessing)|点击(?:同意|确认)/i.test(text));

export function signatures(draft: Draft, severity: Fault["severity"]): Fault[] {
  const rule = "completeness.signatures";
  const signing = draft.lines.filter((line) => line.signing);
  const text = signing.map((line) => line.text).join("\n");
  const tail = draft.lines.slice(-8).filter((line) => line.clause >= 0 && line.text.length < 80);
  const places =
    text.match(
      /签字|签名|盖章|签章|公章|签署人|\bBy ?:|\bsignature\b(?! page)|\bsigned\b|\/s\/|signatory|on behalf of|^_{8,}|^For [A-Z]/gim,
    )?.length ?? 0;
  const listed = new Set(
    tail.flatMap((line) =>
      draft
        .mentions(line.text)
        .filter(({ end }) => /^(?:代表)? ?(?:\([^()]*\))?:/.test(line.text.slice(end)))
        .map(({ side }) => side),
    ),
  );
  if (places === 0 && listed.size > 1) return [];
  const named = new Set(draft.mentions(text).map(({ side }) => side));
  const isForOne =
    named.size === 1 &&
    [
      /签字|签名|\bBy ?:|\bsignature\b(?! page)/gi,
      /盖章|签章|公章/g,
      /\bsigned\b/gi,
      /signatory|on behalf of/gi,
      /\bFor [A-Z]/g,
    ].every((mark) => (text.match(mark)?.length ?? 0) < 2);
  const absent = [0, 1].filter((side) => places === 0 || (isForOne && !named.has(side)));
  if (absent.length === 0) return [];
  if (hasCoverPage(draft))
    return [
      {
        rule,
        severity: "warning",
        subject: "elsewhere",
        message: say("签署栏在另页，不在本文件中。", "It is signed on a separate page, which is not in this file."),
      },
    ];
  const who = absent.map((side) => aliasOf(draft, side));
  const after = (signing.at(-1) ?? draft.lines.at(-1))?.index ?? 0;
  const fix = absent.map((side) => ({ after, text: wording(draft, "signature", draft.language, side) }));
  return [
    {
      rule,
      severity,
      subject: "missing",
      message: say(`缺少${who.join("、")}的签署栏。`, `There is no place for ${who.join(" or ")} to sign.`),
      fix,
    },
  ];
}
