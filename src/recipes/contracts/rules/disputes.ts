import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { type Fault, fallbackClause, follow, languageOf, reword, say, wording } from "./finding.js";
import { DISPUTE, ELSEWHERE } from "./topics.js";

const NEGOTIATION = either(
  /协商|协调|商议|磋商|调解|和解|商量/,
  /negotiat|amicabl|good[- ]faith|consultation|mediat|discuss|mutual agreement/,
);
const FORUM = either(
  /法院[^。]{0,20}(?:诉|管辖|解决|裁|审理|处理|判决)|(?:提交|诉至|诉诸|管辖|提请)[^。]{0,30}法院|仲裁(?:委|院|中心|庭)|贸仲/,
  /\b(?:jurisdiction|venue|brought|instituted|submit\w*|refer\w*|resolved|settled|decided|determined|heard|adjudicate|litigat\w+|bring|filed?|sue|proceedings?|action|suit|go(?:es)?)\b[^.]{0,160}\b(?:courts?|tribunal)\b(?! order)|\bcourts?\b[^.]{0,120}\b(?:jurisdiction over|(?:ha(?:ve|s)|with) (?:\w+[- ]){0,3}jurisdiction|shall (?:decide|hear|settle))|(?:chosen|competent) courts?/,
  /arbitra[^.]{0,200}\b(?:commi[st]\w+|association|cent(?:er|re)|chamber|institut\w+|rules|AAA|ICC|JAMS|LCIA|SIAC|HKIAC|CIETAC|UNCITRAL)\b|\b(?:rules|AAA|ICC|JAMS|LCIA|SIAC|HKIAC|CIETAC)\b[^.]{0,80}arbitra/,
);
const SUING = either(
  /诉讼|起诉|仲裁|法律途径|法院/,
  /litigat|arbitra|legal (?:action|proceedings)|\bcourts?\b|\bsue\b/,
);
const BARRED = either(
  /不得[^，。]{0,12}(?:法院|诉|仲裁)/,
  /(?:neither|no) party (?:shall|may)[^.;]{0,40}(?:court|\bsue|litigat|arbitra)/,
);
const NO_FORUM = either(
  /不得[^，。]{0,12}(?:法院|诉讼|仲裁)|披露(?!方)|裁定.{0,6}无效|认定.{0,6}无效|破产|送达地址/,
  /\bdisclos|invalid|unenforceable|injuncti|equitable relief|bankrupt|neither party (?:shall|may)[^.;]{0,40}court|third[- ]party claim/,
);

/** Negotiation needs somewhere to go when it fails. */
export function disputeForum(draft: Draft): Fault[] {
  const rule = "clarity.dispute-forum";
  const isAbout = ({ text, line }: Sentence): boolean => DISPUTE.test(text) || DISPUTE.test(line.topic);
  const forums = draft.sentences.filter(
    ({ text }) =>
      FORUM.test(text) &&
      !NO_FORUM.test(text.slice(0, FORUM.exec(text)?.index ?? 0).slice(-60) + (DISPUTE.test(text) ? "" : text)),
  );
  const isOpen = draft.choices.some(
    ({ options }) =>
      !options.some(({ chosen }) => chosen) &&
      options.some(({ spans }) => spans.some((span) => /法院|仲裁|court|arbitra/i.test(quoteOf(draft, span)))),
  );
  const both = forums.find(({ text }) =>
    /仲裁[^。]{0,20}(?:或|也可)[^。]{0,30}法院|法院[^。]{0,20}(?:或|也可)[^。]{0,30}仲裁/.test(text),
  );
  if (both)
    return [
      {
        rule,
        severity: "warning",
        span: both.span,
        message: say(
          "同时约定了诉讼和仲裁，仲裁约定可能无效。",
          "It offers both a court and arbitration, which may void the arbitration clause.",
        ),
      },
    ];
  if (
    forums.length > 0 ||
    (isOpen && draft.choices.some(({ selector }) => selector && DISPUTE.test(draft.lines[selector.line]?.topic ?? "")))
  )
    return [];
  const about = draft.sentences.filter(isAbout);
  const loose = about.findLast(({ text }) => SUING.test(text) && (!NO_FORUM.test(text) || BARRED.test(text)));
  if (loose) {
    const isLawsuit =
      !BARRED.test(loose.text) &&
      (!/仲裁|arbitra|法律途径/i.test(loose.text) || ELSEWHERE.test(loose.text) || languageOf(loose) === "en");
    const message = say("未写明管辖法院或仲裁机构。", "It names no court or arbitration body.");
    const fix =
      NEGOTIATION.test(loose.text) && DISPUTE.test(loose.text)
        ? fallbackClause(draft, "dispute").text
        : wording(draft, "forum", languageOf(loose));
    return [
      { rule, severity: isLawsuit ? "warning" : "error", span: loose.span, message, fix: reword(loose, fix, SUING) },
    ];
  }
  const talks = about.filter(({ text }) => NEGOTIATION.test(text));
  const last =
    talks.findLast(({ line }) => DISPUTE.test(line.topic) && !/payment/i.test(line.topic)) ??
    talks.at(-1) ??
    draft.sentences.findLast(({ text }) => /协商解决/.test(text));
  if (!last) {
    const message = say("没有争议解决条款。", "No clause says where disputes are decided.");
    return [
      {
        rule,
        severity: draft.kind === "amendment" ? "warning" : "error",
        message,
        fix: [fallbackClause(draft, "dispute")],
      },
    ];
  }
  const message = say(
    "只约定了协商解决，未约定协商不成时的管辖法院或仲裁机构。",
    "Disputes go to negotiation, with no court or arbitration body if that fails.",
  );
  const fix =
    isAbout(last) || !last.text.includes("未尽")
      ? follow(last, wording(draft, "forum", languageOf(last)))
      : fallbackClause(draft, "dispute");
  return [{ rule, severity: "error", span: last.span, message, fix: [fix] }];
}
