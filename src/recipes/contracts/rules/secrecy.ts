import { GAP } from "../reading/blanks.js";
import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import type { Line } from "../reading/lines.js";
import { datesIn, type Period, periodsIn } from "../reading/quantities.js";
import { keepsSecrets } from "./elements.js";
import { type Fault, type Fix, follow, languageOf, reword, say, wording } from "./finding.js";
import { ELSEWHERE, isPenalty, SECRECY } from "./topics.js";

const FOREVER = either(
  /永久|永远|长期(?:有效|保密|持续)|无限期|无期限|不受[^，。]{0,12}(?:期限|终止|解除)[^，。]{0,8}(?:限制|影响)|不因[^，。]{0,24}而(?:终止|失效|免除|解除|消灭)|[至到][^。]{0,30}(?:公开|公知|公众所知|公有领域|解密)|(?:终止|解除|届满|期满|完毕|结束)[之以]?后[^。\d]{0,16}(?:仍|继续|持续|依然)/,
  /indefinite|perpetu|forever|without (?:limit|limitation) (?:in|of|as to) time|unlimited (?:period|time)|no time limit|\buntil\b[^.]{0,80}\b(?:public|no longer)|(?:so|as) long as[^.]{0,60}(?:confidential|secret)|\bsurviv|at any time (?:during or )?(?:there)?after|\bduring\b[^.]{0,60}(?:and|or) (?:at all times )?(?:there)?after\b/,
);
const AFTER_END = either(
  /终止|解除|届满|期满|到期|完毕|完成|结束|离职|验收|再加|另加/,
  /terminat|expir|\bends?\b|\bended\b|thereafter|afterwards|\bplus\b|a further|completion|after the term|surviv/,
);
const DURING = either(
  /(?:有效|履行|合同|协议|合作|服务|存续)期[限间]?内|(?:履行|合作|存续|合同)期间|随[^，。]{0,10}终止|至[^，。]{0,10}(?:终止|届满|期满|完毕|结束)|(?:终止|解除|届满|期满)[^，。]{0,6}[后时][^。]{0,16}(?:不再|即[告行]?(?:终止|解除|失效)|自动(?:终止|解除|失效))|(?:同时|一并|随之)终止|与[^，。]{0,10}期限?(?:相同|一致)/,
  /(?:during|for|throughout) the (?:term|duration)|while this \w+ (?:is|remains)|(?:cease|end|expire|terminate|lapse)s? (?:immediately )?(?:on|upon|when|with)\b|until (?:the )?(?:termination|expir|end of)|not survive/,
);
const NOT_A_DURATION = either(/归还|返还|销毁|删除|通知|告知|提前/, /\b(?:return|destroy|delet|notice|notif|request)/);

interface Duration {
  sentence: Sentence;
  holds: boolean | "unclear";
  period?: Period;
  afterEnd?: boolean;
}

function contractYears(draft: Draft): number | undefined {
  const stated = draft.sentences.find(
    ({ text }) =>
      /(?:合同|协议|服务|合作)[的之]?(?:有效)?期限?[为:自]|\b(?:term|valid|in (?:force|effect)|continues?)\b[^.]{0,40}\b(?:years?|months)/i.test(
        text,
      ) &&
      !SECRECY.test(text.replace(/本?保密协议/, "")) &&
      periodsIn(text).length > 0,
  );
  return stated && (periodsIn(stated.text)[0] as Period).days / 365;
}

function durationIn(draft: Draft, sentence: Sentence, term: number | undefined): Duration | undefined {
  const { text } = sentence;
  const least = draft.playbook.limits.confidentiality_years;
  const period = periodsIn(text)
    .filter(({ days }) => days >= 28 || /期限|有效|\blast|surviv/.test(text))
    .toSorted((a, b) => b.days - a.days)[0];
  const ends = /不再|not survive/.test(text);
  if (
    NOT_A_DURATION.test(text) &&
    !/保密(?:义务|期|责任)|surviv|obligations? (?:of|under)|\bkeep|not (?:use or )?disclose/i.test(text)
  )
    return undefined;
  if (!period) {
    if (new RegExp(`${GAP}个?[年月]|${GAP} (?:years|months)|\\[\\*+\\] years`).test(text))
      return { sentence, holds: "unclear" };
    if (
      /surviv\w* for the [A-Z]/.test(text) ||
      (ELSEWHERE.test(text) && /期限|\b(?:period|term) (?:stated|specified|set)/i.test(text))
    )
      return { sentence, holds: "unclear" };
    if (FOREVER.test(text) && !ends) return { sentence, holds: true };
    return DURING.test(text) ? { sentence, holds: false } : undefined;
  }
  const years = period.days / 365 + 1e-6;
  const afterEnd =
    AFTER_END.test(text.slice(0, period.start)) ||
    AFTER_END.test(languageOf(sentence) === "en" ? text.slice(period.end) : "");
  if (afterEnd) return { sentence, period, afterEnd, holds: years >= least };

  const isRolling = /接收|披露|知悉|获[得悉知]|收到|disclos|recei/i.test(
    text.slice(Math.max(0, period.start - 14), period.end + 50),
  );
  if (term !== undefined && years - term >= least) return { sentence, period, holds: true };
  return {
    sentence,
    period,
    holds: years >= least && (isRolling || (term === undefined && years >= least + 1)) ? "unclear" : false,
  };
}

/** Sentences elsewhere that keep the confidentiality clause alive, by its name or its number. */
function survives(draft: Draft, duty: Sentence): boolean {
  const opening = draft.lines[duty.line.clause];
  const number = /第.{1,4}条|\d+/.exec(`${opening?.block.label ?? ""} ${opening?.text.slice(0, 14) ?? ""}`)?.[0];
  const names =
    number === undefined
      ? undefined
      : /^\d/.test(number)
        ? new RegExp(String.raw`(?:Sections?|Clauses?|Articles?)\b[^;]{0,200}(?<![\d.])${number}(?![\d]|\.\d)`, "i")
        : new RegExp(number);
  return draft.sentences.some(
    ({ text }) =>
      /\bsurviv|继续有效|仍然?有效/i.test(text) &&
      !/not survive/.test(text) &&
      (names?.test(text) ||
        /^(?:the|all) (?:\w+ ){0,3}obligations\b[^.]{0,40}\b(?:herein|hereunder|this Agreement)|^本(?:合同|协议)(?:项下)?的?(?:各项|全部)?义务/i.test(
          text,
        )),
  );
}

export function confidentialityTerm(draft: Draft): Fault[] {
  const duties = draft.sentences.filter(keepsSecrets);
  const duty = duties.find(({ line }) => SECRECY.test(line.topic)) ?? duties[0];
  if (!duty) return [];
  const dutyLines = new Set(duties.map(({ line }) => line));
  const isAbout = ({ text, line }: Sentence): boolean =>
    SECRECY.test(text) ||
    dutyLines.has(line) ||
    (dutyLines.has(draft.lines[line.index - 1] as Line) &&
      /^[\d. ]*(?:上述|前述|该|本条|These|Those|That|This (?:duty|obligation))/.test(text)) ||
    ((SECRECY.test(line.topic) || draft.kind === "nda") &&
      /义务|责任|本条|期限[为:自至]|^期限|obligation|this (?:section|clause|article)|\bdut(?:y|ies)|restriction|undertaking/i.test(
        text,
      ));
  const term = contractYears(draft);
  const durations = draft.sentences.flatMap(
    (sentence) => (isAbout(sentence) && !isPenalty(sentence) && durationIn(draft, sentence, term)) || [],
  );
  const short = durations.find(({ holds, period }) => holds === false && period);
  // Trade secrets are often kept for good while everything else lapses, so a stated period counts first.
  const isLong = durations.some(({ holds, period }) => holds === true && (period || !short));
  if (isLong || (!short && survives(draft, duty))) return [];
  const rule = "compliance.confidentiality-term";
  const { limits, terms } = draft.playbook;
  const least = limits.confidentiality_years;
  const unclear = durations.find(({ holds }) => holds === "unclear");
  if (unclear) {
    const message = say(
      `无法确认保密期限是否持续到合同终止后 ${least} 年。`,
      `It cannot be told from this text that confidentiality lasts ${least} years past the end of the contract.`,
    );
    return [{ rule, severity: "warning", span: unclear.sentence.span, message }];
  }
  const { sentence, period, afterEnd } = short ??
    durations.at(-1) ?? {
      sentence: draft.sentences.findLast((each) => each.line === duty.line) ?? duty,
      period: undefined,
      afterEnd: false,
    };
  const language = languageOf(sentence);
  const survival = wording(draft, "survival", language);
  const years =
    language === "zh"
      ? `${terms.confidentiality_years}${period && quoteOf(draft, sentence.locate(period)).includes(" ") ? " " : ""}年`
      : `${terms.confidentiality_years} years`;
  // A sentence that is also the duty itself, or that gives dates, must stay.
  const mustStay =
    (keepsSecrets(sentence) && duties.length === 1) ||
    (/不得|\b(?:shall|will|must) (?:not|keep|hold|treat|protect)/.test(sentence.text) && !/不再/.test(sentence.text));
  const prevails =
    language === "zh"
      ? `尽管有前述约定，${survival}`
      : `Despite the foregoing, ${survival.replace(/^\w/, (letter) => letter.toLowerCase())}`;
  const isDated =
    datesIn(sentence.text).length > 0 || draft.sentences.some((each) => isAbout(each) && datesIn(each.text).length > 0);
  const added = [follow(sentence, durations.length > 0 || isDated ? prevails : survival)];
  const reworded =
    durations.length > 0 && !mustStay && !isDated
      ? reword(sentence, survival, either(SECRECY, DURING, AFTER_END, /期限|years?/))
      : undefined;
  const fix: Fix[] =
    period && afterEnd && !period.isAnniversary
      ? [{ span: sentence.locate(period), text: years }]
      : (reworded ?? added);
  const message =
    durations.length > 0
      ? say(
          `保密期限短于“合同期内及终止后 ${least} 年”。`,
          `Confidentiality ends sooner than ${least} years after the contract does.`,
        )
      : say(
          "未约定保密期限，也未约定合同终止后继续有效。",
          "Confidentiality has no duration, and is not said to survive the contract.",
        );
  return [{ rule, severity: "error", span: (durations.length > 0 ? sentence : duty).span, message, fix }];
}
