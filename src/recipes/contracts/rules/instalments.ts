import { GAP } from "../reading/blanks.js";
import type { Draft, Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { groupBy } from "../reading/group.js";
import type { Span } from "../reading/lines.js";
import { inFigures } from "../reading/numerals.js";
import { clauseAt, type Fault, say } from "./finding.js";
import { AMOUNT_COLUMN, areTwins, cellValue, isTotalLabel, labelOf, type Sum } from "./prices.js";
import { mismatch, type Stated, stated, statedCell, statedRate } from "./stated.js";
import { isPenalty, PAY, PAYMENT_TOPIC } from "./topics.js";

interface Instalment {
  sentence: Sentence;
  share?: Stated;
  sums: Stated[];
}

const NOT_AN_INSTALMENT = either(
  /税(?!\))|利[率息]|折扣|优惠|上[涨浮调]|下[浮调]|递增|履约保证金|保函|押金|手续费|佣金|分成|提成|可用|完成率|合格率|达到|加班|工资/,
  /\btax|\bVAT\b|interest|discount|increase|insur|uptime|commission|royalt|security deposit|surcharge|per annum|revenue|\bnet sales/,
);
const RECURRING = either(
  /每[月年季期个人次]|\/[月年人天]|[付至到]{2}|累计/,
  /\bper\b|monthly|quarterly|annual|\beach (?:month|year|quarter)|cumulative|\bup to/,
);

function instalmentsIn(sentence: Sentence, wholes: readonly Sum[]): Instalment[] {
  const { text, line, rates } = sentence;
  const cells = line.row?.filter(({ column = "" }) => AMOUNT_COLUMN.test(column)) ?? [];
  if (
    isPenalty(sentence) ||
    !(PAY.test(text) || PAYMENT_TOPIC.test(line.topic)) ||
    /^ *(?:合计|总计|total)/i.test(line.row?.[0]?.text ?? "")
  )
    return [];
  if (/发票|invoice/.test(text) && !/支付|付清|\bpa(?:y|id|yable)\b|\bdue\b/.test(text)) return [];
  const near = (at: number): string => {
    const { start, end } = clauseAt(text, at);
    return text.slice(Math.max(start, at - 14), Math.min(end, at + 22));
  };
  const shares = rates.filter(
    ({ start, percent }) =>
      percent <= 100 &&
      !NOT_AN_INSTALMENT.test(near(start)) &&
      !(line.row && NOT_AN_INSTALMENT.test(line.column ?? "")),
  );
  const sums = sentence.money
    .map((money) => ({ ...money, sentence }))
    .filter(
      (sum) =>
        !wholes.some((whole) => whole.sentence === sentence && whole.start === sum.start) &&
        !isTotalLabel(labelOf(sum)) &&
        !/^(?:合计|共计|总计| ?(?:in total|total+ing|for a total of) )/.test(labelOf(sum)),
    );
  if (shares.length === 0) {
    const paid =
      rates.length === 0 && (!line.row || sums.length > 1) && PAY.test(text)
        ? sums.filter(({ start }) => !NOT_AN_INSTALMENT.test(near(start)))
        : [];
    return paid.flatMap((sum, index) => {
      const [earlier, next] = [paid[index - 1], paid[index + 1]];
      return earlier && areTwins(earlier, sum)
        ? []
        : [{ sentence, sums: [sum, ...(next && areTwins(sum, next) ? [next] : [])].map(stated) }];
    });
  }
  const moneyLeads =
    (sums[0]?.start ?? text.length) < (shares[0]?.start ?? 0) &&
    sums.length >= shares.length &&
    (sums.at(-1)?.start ?? 0) < (shares.at(-1)?.start ?? 0);
  return shares.map((rate, index) => {
    const [from, to] = moneyLeads
      ? [shares[index - 1]?.end ?? 0, rate.start]
      : [rate.end, shares[index + 1]?.start ?? text.length];
    const own = sums.filter(({ start, end }) => start >= from && end <= to && (moneyLeads ? to - end < 30 : true));
    const [first, second] = own;
    const inCells =
      own.length === 0
        ? cells.flatMap((cell) =>
            cellValue(cell) === undefined || /万/.test(cell.column ?? "")
              ? []
              : [statedCell(cell, cellValue(cell) as number)],
          )
        : [];
    const isOwn =
      first && (moneyLeads || (first.start - from < 45 && !NOT_AN_INSTALMENT.test(text.slice(from, first.start))));
    return {
      sentence,
      share: statedRate(sentence, rate),
      sums: isOwn ? [first, ...(second && areTwins(first, second) ? [second] : [])].map(stated) : inCells.slice(0, 1),
    };
  });
}

/** Whether the shares fall into runs of 100%, as two ways of paying or two languages do. A retention may be named again. */
function addsUp(items: readonly Instalment[]): boolean {
  let sum = 0;
  const seen = new Set<number>();
  for (const { share, sentence } of items) {
    const value = share?.value ?? 0;
    if (sum === 0 && seen.has(value) && /质保金|保证金|质量保|保修金|retention|retain/i.test(sentence.text)) continue;
    sum = Math.abs(sum + value - 10_000) <= 2 ? 0 : sum + value;
    seen.add(value);
  }
  return sum === 0;
}

function scheduleFaults(
  draft: Draft,
  items: readonly Instalment[],
  clause: readonly Sentence[],
  prices: readonly number[],
): Fault[] {
  const terms = clause.filter(({ text }) => PAY.test(text));
  if (
    terms.some(({ text }) => text.includes(GAP) && !/[账帐][号户]|开户|户名/.test(text)) ||
    items.some(({ sentence }) => RECURRING.test(sentence.text))
  )
    return [];
  const isOpenEnded =
    terms.some(
      (each) =>
        /余款|尾款|剩余|其余|余额|balance|remain|\brest\b/i.test(each.text) &&
        !/[%成]|分之|percent/.test(each.text) &&
        each.money.length === 0,
    ) ||
    items.some(({ sentence }) =>
      /(?:余款|尾款|剩余|其余|balance|remainder)[^%\d]*(?:\d+个?(?:工作)?[日天][^%\d]*|\d+ days[^%\d]*)?$/i.test(
        sentence.text,
      ),
    );
  const shares = items.filter(({ share }) => share);
  const places = ({ share, sums }: Instalment): Stated[] => [...(share ? [share] : []), ...sums];
  const span = (shares.at(-1) ?? items.at(-1))?.sentence.span as Span;
  const percent = shares.reduce((sum, { share }) => sum + (share?.value ?? 0), 0) / 100;
  if (shares.length > 1 && !addsUp(shares) && !(isOpenEnded && percent < 100))
    return [
      mismatch(
        draft,
        span,
        say(`各期付款比例之和为 ${percent}%，不是 100%。`, `The instalments add up to ${percent}%, not 100%.`),
        shares.map(places),
      ),
    ];
  const [price] = prices;
  if (price === undefined) return [];
  const wrong = shares.filter(
    ({ share, sums: [sum] }) =>
      sum && !prices.some((each) => Math.abs((each * (share?.value ?? 0)) / 10_000 - sum.value) <= 100),
  );
  const faults = wrong.map((item) => {
    const [share, due, given] = [
      (item.share?.value ?? 0) / 100,
      inFigures(Math.round((price * (item.share?.value ?? 0)) / 10_000)),
      inFigures(item.sums[0]?.value ?? 0),
    ];
    return mismatch(
      draft,
      item.sentence.span,
      say(
        `总价的 ${share}% 应为 ${due}，此处却为 ${given}。`,
        `${share}% of the price is ${due}, but this says ${given}.`,
      ),
      [places(item)],
    );
  });
  const paid = items.reduce((sum, { sums }) => sum + (sums[0]?.value ?? 0), 0);
  if (shares.length > 0 || items.length < 2 || prices.some((each) => paid % each === 0 || (isOpenEnded && paid < each)))
    return faults;
  const message = say(
    `各期付款之和为 ${inFigures(paid)}，总价却为 ${inFigures(price)}。`,
    `The instalments add up to ${inFigures(paid)}, but the price is ${inFigures(price)}.`,
  );
  return [mismatch(draft, span, message, items.map(places))];
}

/** Instalments that do not make up the price. `footings` are the totals of tables, which may be the price too. */
export function instalmentFaults(draft: Draft, totals: readonly Sum[], footings: readonly Stated[]): Fault[] {
  const prices = [...new Set([...totals.map(({ minor }) => minor), ...footings.map(({ value }) => value)])].filter(
    Boolean,
  );
  const clauses = groupBy(draft.sentences, ({ line }) => line.clause);
  return [...clauses.values()].flatMap((clause) => {
    const items = clause.flatMap((sentence) =>
      sentence.rates.length + sentence.money.length > 0 ? instalmentsIn(sentence, totals) : [],
    );
    return items.length > 0 ? scheduleFaults(draft, items, clause, prices) : [];
  });
}
