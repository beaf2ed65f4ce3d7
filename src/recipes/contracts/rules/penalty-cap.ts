import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { inFigures } from "../reading/numerals.js";
import { extend, type Fault, type Fix, follow, languageOf, otherThan, say, wording } from "./finding.js";
import { MUTUAL, type Penalty, penaltiesOf } from "./penalties.js";
import { totalsOf } from "./prices.js";

/** A cap that is a blank, or is not a figure: 不超过一个月租金. */
const CAP_IN_WORDS = either(
  /(?:不得?超过|上限为|最高|最多)[^，。；]{0,12}(?:▢|租金|费|押金|保证金|价|款|金额)|以[^，。；]{2,16}为限/,
  /\b(?:not exceed|up to|capped at|maximum of) [^.;]{0,30}(?:▢|rent|fees?|price|deposit|amount)/,
);

const gainer = ({ payer }: Penalty): number | undefined => (typeof payer === "number" ? otherThan(payer) : undefined);

/** A cap in a sentence about one rate is that rate's. One that stands alone is for its side, or for all. */
function capsFor(penalties: readonly Penalty[]): (rate: Penalty) => boolean {
  const caps = penalties.filter(({ isCap }) => isCap);
  const running = new Set(penalties.filter(({ everyDays }) => everyDays).map(({ sentence }) => sentence));
  const runningLines = new Set([...running].map(({ line }) => line));
  const isGeneral = ({ sentence, start }: Penalty): boolean =>
    /上述|前述|各项|本条|项下|双方|各方|任何一方|均不|either|each|all (?:such )?(?:penalt|liquidated)|under this/i.test(
      sentence.text.slice(Math.max(0, start - 90), start),
    );
  const general = new Set(
    caps
      .filter((cap) => isGeneral(cap) || !runningLines.has(cap.sentence.line))
      .map((cap) => (isGeneral(cap) && MUTUAL.test(cap.sentence.text) ? "both" : (cap.payer ?? "both"))),
  );
  const own = new Set<unknown>(caps.map(({ sentence }) => sentence));
  const byLine = new Set(
    caps
      .filter(({ sentence }) => !running.has(sentence))
      .map(({ sentence, payer }) => `${sentence.line.index} ${payer ?? "both"}`),
  );
  return ({ sentence, payer }) =>
    own.has(sentence) ||
    [payer, "both" as const].some(
      (who) => byLine.has(`${sentence.line.index} ${who}`) || (who !== undefined && general.has(who)),
    ) ||
    (payer === undefined && general.size > 0);
}

function tooHigh(
  draft: Draft,
  penalty: Penalty,
  price: { minor: number; currency: string } | undefined,
): Fault | undefined {
  const { limits, terms } = draft.playbook;
  const { sentence, minor, currency } = penalty;
  const comparable = price && minor !== undefined && (!currency || !price.currency || currency === price.currency);
  const percent = comparable ? (100 * minor) / price.minor : penalty.percent;
  if (percent === undefined || percent <= limits.penalty_percent || penalty.onPart || (penalty.everyDays ?? 0) > 30)
    return undefined;
  const [share, limit] = [Math.round(percent * 10) / 10, limits.penalty_percent];
  const lowered = comparable
    ? inFigures(Math.floor((price.minor * terms.penalty_cap_percent) / 10_000) * 100)
    : `${terms.penalty_cap_percent}%`;
  // A sum that is spelt out again would be left contradicting the new figure.
  const isRepeated = sentence.money.length > (minor === undefined ? 0 : 1);
  const isPlain =
    !isRepeated &&
    !(minor !== undefined && sentence.money[0]?.written !== "figures") &&
    !/元整?$/.test(sentence.text.slice(penalty.start, penalty.end));
  const isSuffix = !penalty.multiple || sentence.text[penalty.start - 1] === "的";
  const text =
    penalty.multiple && languageOf(sentence) === "en" ? `${lowered} of` : isSuffix ? lowered : `的${lowered}`;
  const fixes: Fix[] = [{ span: sentence.locate(penalty), text }];
  return {
    rule: "compliance.penalty-cap",
    severity: "error",
    span: sentence.span,
    subject: quoteOf(draft, sentence.locate(penalty)),
    message: say(
      `违约金达到价款的 ${share}%，超过 ${limit}% 的内部上限。`,
      `The penalty comes to ${share}% of the price, above the house limit of ${limit}%.`,
    ),
    fix: isPlain && !/双倍返还/.test(sentence.text) ? fixes : undefined,
    favours: gainer(penalty),
  };
}

const UNLIMITED = either(
  /[，,]?且?(?:违约金)?(?:总额|累计|金额)?(?:均?不设[^，。；]{0,4}(?:上限|限额)|上不封顶|不封顶|[无没]有?上限)/,
  /,? (?:and )?(?:with no|without(?: any)?) (?:upper |overall )?(?:limit|cap|ceiling|maximum)(?:ation)?(?: in amount)?|,? uncapped/,
);

/** With no price in the contract, a rate is capped against what it is reckoned on, and a fixed sum has no ready cap. */
function capFix(draft: Draft, { sentence, end, percent }: Penalty): Fix[] | undefined {
  const language = languageOf(sentence);
  const hasPrice = totalsOf(draft).length > 0 || /总价|总[金]?额|合同金额|\bprice\b/i.test(sentence.text);
  if (!hasPrice && percent === undefined) return undefined;
  const slots = {
    base: (hasPrice ? say("合同总价", "the total price") : say("其计算基数", "the amount on which it is reckoned"))[
      language
    ],
  };
  const text = wording(draft, "cap", language, 0, slots);
  const denial = UNLIMITED.exec(sentence.text);
  if (denial) return [{ span: sentence.locate({ start: denial.index, end: denial.index + denial[0].length }), text }];
  // In Chinese the cap follows the words that impose the penalty, before any talk of termination.
  const imposed = /^[^，,]*?(?:违约金|滞纳金|罚金|赔偿金|利息)(?=[，,])/.exec(sentence.text.slice(end));
  const at = end + (imposed?.[0].length ?? 0);
  if (imposed) return [{ span: sentence.locate({ start: at, end: at }), text }];
  const goesOn = /[，,] ?\D|\b(?:and|which|as a)\b/.test(sentence.text.slice(end));
  return [goesOn ? follow(sentence, wording(draft, "cap_apart", language, 0, slots)) : extend(sentence, text)];
}

export function penaltyCap(draft: Draft): Fault[] {
  const penalties = penaltiesOf(draft);
  const price = totalsOf(draft).toSorted((a, b) => b.minor - a.minor)[0];
  const isCapped = capsFor(penalties);
  const seen = new Set<Sentence>();
  return penalties.flatMap((penalty): Fault[] => {
    const { sentence, everyDays = Number.POSITIVE_INFINITY } = penalty;
    const high = tooHigh(draft, penalty, price?.minor ? price : undefined);
    if (high || everyDays > 30 || isCapped(penalty) || seen.has(sentence)) return high ? [high] : [];
    if (CAP_IN_WORDS.test(sentence.text)) return [];
    seen.add(sentence);
    const message = say("违约金按时间持续累计，却没有上限。", "The penalty keeps running, with no cap.");
    return [
      {
        rule: "compliance.penalty-cap",
        severity: everyDays <= 7 ? "error" : "warning",
        span: sentence.span,
        message,
        fix: capFix(draft, penalty),
        favours: gainer(penalty),
      },
    ];
  });
}
