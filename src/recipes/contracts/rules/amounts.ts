import type { Text } from "../playbook.js";
import { GAP } from "../reading/blanks.js";
import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { either, fold } from "../reading/fold.js";
import type { Line, Span } from "../reading/lines.js";
import { inCapitals, inEnglish, inFigures } from "../reading/numerals.js";
import { type Money, moneyIn, type Rate, ratesIn } from "../reading/quantities.js";
import { clauseAt, type Fault, type Fix, say } from "./finding.js";
import {
  AMOUNT_COLUMN,
  areTwins,
  cellValue,
  isTotalLabel,
  isWholePrice,
  labelOf,
  type Sum,
  sumsOf,
  totalsOf,
  UNIT_PRICE_COLUMN,
} from "./prices.js";
import { isPenalty, PAY, PAYMENT_TOPIC } from "./topics.js";

/** A place that states a figure. */
interface Stated {
  span: Span;
  written: Money["written"] | "percent";
  /** Hundredths of a unit of money, or of a percent. */
  value: number;
  /** Figures whose place takes in their unit: 十二万元. */
  unit?: string;
}

function stated({ sentence, value, written, minor }: Sum): Stated {
  const unit = /元整?$/.exec(sentence.text.slice(value.start, value.end))?.[0];
  return { span: sentence.locate(value), written, value: minor, unit };
}

const statedRate = (sentence: Sentence, rate: Rate): Stated => ({
  span: sentence.locate(rate),
  written: "percent",
  value: Math.round(rate.percent * 100),
});
const statedCell = (line: Line, value: number): Stated => {
  const { index = 0, 0: figure = "" } = /\d[\d,.]*/.exec(line.text) ?? {};
  return { span: { line: line.index, start: index, end: index + figure.length }, written: "figures", value };
};

function rewritten({ written, unit = "" }: Stated, value: number): string {
  if (written === "words")
    return (
      inEnglish(Math.floor(value / 100)).replace(/\b\w/g, (letter) => letter.toUpperCase()) +
      (value % 100 ? ` and ${value % 100}/100` : "")
    );
  return written === "percent"
    ? `${value / 100}%`
    : written === "capitals"
      ? inCapitals(value)
      : inFigures(value) + unit;
}

/** Writes a person's figures, one for each group of places, into those that say otherwise. */
function settle(groups: readonly Stated[][], answer: string): Fix[] | Text {
  const parts = fold(answer)
    .split(groups.length > 1 ? /[;；/、，]|, |(?<=%),/ : /$^/)
    .map((part) => part.trim());
  const values = parts.map((part) => {
    const [rate] = ratesIn(part);
    return rate
      ? { isRate: true, value: Math.round(rate.percent * 100) }
      : { isRate: false, value: (moneyIn(part)[0] ?? moneyIn(`${part}元`)[0] ?? moneyIn(`${part} dollars`)[0])?.minor };
  });
  const fixes: Fix[] = [];
  for (const [index, group] of groups.entries()) {
    const { isRate, value } = values[index] ?? {};
    const places = group.filter(({ written }) => (written === "percent") === isRate);
    if (value === undefined || places.length === 0 || values.length !== groups.length || /^-/.test(parts[index] ?? ""))
      return say(
        `需要 ${groups.length} 个数额或比例，以分号分隔。`,
        `It needs ${groups.length === 1 ? "one figure" : `${groups.length} figures, parted by semicolons`}.`,
      );
    fixes.push(
      ...places
        .filter((place) => place.value !== value)
        .map((place) => ({ span: place.span, text: rewritten(place, value) })),
    );
  }
  return fixes;
}

function mismatch(draft: Draft, span: Span, message: Text, groups: Stated[][]): Fault {
  const now = groups.map(([first]) => (first ? quoteOf(draft, first.span) : "")).join("; ");
  const text =
    groups.length === 1
      ? say(`${message.zh}正确的数额是多少？`, `${message.en} What is the right figure?`)
      : say(
          `${message.zh}请依次给出正确的数额，以分号分隔（现为 ${now}）。`,
          `${message.en} Give the right figures in order, parted by semicolons (now ${now}).`,
        );
  const query = {
    id: { stem: "amount", span: groups[0]?.[0]?.span ?? span },
    text,
    apply: (answer: string) => settle(groups, answer),
  };
  return { rule: "completeness.amount-mismatch", severity: "error", span, message, fact: true, queries: [query] };
}

const shown = (draft: Draft, sum: Sum): string => quoteOf(draft, sum.sentence.locate(sum));

function twinFaults(draft: Draft, wholes: readonly Sum[]): Fault[] {
  const sums = draft.sentences.flatMap((sentence) => sentence.money.map((money) => ({ ...money, sentence })));
  const isWhole = (sum: Sum): boolean =>
    wholes.some(({ sentence, start }) => sentence === sum.sentence && start === sum.start);
  const faults: Fault[] = [];
  for (let index = 1; index < sums.length; index++) {
    const [first, second] = [sums[index - 1], sums[index]] as [Sum, Sum];
    if (!areTwins(first, second)) continue;
    index++;
    if (first.minor === second.minor || (isWhole(first) && isWhole(second))) continue;
    const [a, b] = [shown(draft, first), shown(draft, second)];
    const message = say(`“${a}”与“${b}”不一致。`, `"${a}" and "${b}" are different amounts.`);
    faults.push(mismatch(draft, second.sentence.span, message, [[stated(first), stated(second)]]));
  }
  return faults;
}

/** "Ten thousand (12,000) dollars" is one sum to the reader of money, so its figure is looked for apart. */
function innerFaults(draft: Draft): Fault[] {
  return sumsOf(draft).flatMap((sum) => {
    const inner = sum.written === "words" ? /\(([\d,.]+)\)/d.exec(sum.sentence.text.slice(sum.start, sum.end)) : null;
    const value = Math.round(Number(inner?.[1]?.replaceAll(",", "")) * 100);
    if (!inner || value === sum.minor) return [];
    const start = sum.start + inner.index + 1;
    const figure: Stated = {
      span: sum.sentence.locate({ start, end: start + inner[0].length - 2 }),
      written: "figures",
      value,
    };
    return [
      mismatch(
        draft,
        sum.sentence.span,
        say("金额的文字与数字不一致。", "The words and the figure are different amounts."),
        [[stated(sum), figure]],
      ),
    ];
  });
}

interface Footing {
  place: Stated;
  faults: Fault[];
}

/** Checks each table that has a row of totals, and gives that total. */
function footingsOf(draft: Draft): Footing[] {
  const tables = new Map<number, Line[][]>();
  for (const { row, block } of draft.lines)
    if (row && block.cell && row[0]?.block === block)
      (tables.get(block.cell.table) ?? tables.set(block.cell.table, []).get(block.cell.table))?.push(row);
  return [...tables.values()].flatMap((rows) => {
    const labels = rows.map((row) =>
      row
        .slice(0, 2)
        .map(({ text }) => text)
        .join(""),
    );
    const last = labels.findIndex(
      (label, index) => index > 1 && /^ *(?:合 *计|总 *计|总价|共计|(?:grand )?total)/i.test(label),
    );
    const foot = rows[last]?.findLast(
      (line) => cellValue(line) !== undefined && AMOUNT_COLUMN.test(line.column ?? "金额"),
    );
    const head = rows[0]?.findLast(({ text }) => AMOUNT_COLUMN.test(text) && !UNIT_PRICE_COLUMN.test(text));
    if (
      !foot ||
      !head ||
      /万/.test(head.text) ||
      labels.slice(1, last).some((label) => /小计|折扣|优惠|subtotal|discount/i.test(label))
    )
      return [];
    const cells = rows.slice(1, last).map((row) => row.find(({ column }) => column === head.text));
    const items = cells.flatMap((line) =>
      line && cellValue(line) !== undefined ? [statedCell(line, cellValue(line) as number)] : [],
    );
    const place = statedCell(foot, cellValue(foot) as number);
    const sum = items.reduce((total, { value }) => total + value, 0);
    const message = say(
      `表中各项之和为 ${inFigures(sum)}，合计却为 ${inFigures(place.value)}。`,
      `The rows add up to ${inFigures(sum)}, but the total says ${inFigures(place.value)}.`,
    );
    const isComplete = cells.every((line) => line && (cellValue(line) !== undefined || line.text.trim() === ""));
    const faults =
      isComplete && items.length > 0 && sum !== place.value
        ? [
            mismatch(
              draft,
              place.span,
              message,
              [...items, place].map((each) => [each]),
            ),
          ]
        : [];
    return [{ place, faults }];
  });
}

function totalFaults(draft: Draft, wholes: readonly Sum[], footings: readonly Footing[]): Fault[] {
  const [first] = wholes;
  if (!first) return [];
  const odd = wholes.find(({ minor }) => minor !== first.minor);
  const foot = footings.length === 1 && footings[0]?.faults.length === 0 ? footings[0].place : undefined;
  const others = sumsOf(draft).map(({ minor }) => minor);
  // A table may leave out the tax, or one more item that the text names.
  const isExplained = (value: number): boolean =>
    others.includes(Math.abs(first.minor - value)) ||
    draft.sentences.some(({ text }) => /优惠|折扣|不含税|另计|discount|exclu\w+ (?:of )?(?:VAT|tax)/i.test(text));
  const places = [
    ...wholes.map(stated),
    ...(foot && (wholes.some(({ minor }) => minor === foot.value) || !isExplained(foot.value)) ? [foot] : []),
  ];
  const differing = places.find(({ value }) => value !== first.minor);
  if (!differing) return [];
  const [a, b] = [shown(draft, first), odd ? shown(draft, odd) : quoteOf(draft, differing.span)];
  const message = say(`合同总价前后不一致：“${a}”与“${b}”。`, `The price is given both as "${a}" and as "${b}".`);
  return [mismatch(draft, (odd ?? first).sentence.span, message, [places])];
}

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
        !isTotalLabel(labelOf(sum)),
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

function instalmentFaults(draft: Draft, totals: readonly Sum[], footings: readonly Footing[]): Fault[] {
  const prices = [
    ...new Set([...totals.map(({ minor }) => minor), ...footings.map(({ place }) => place.value)]),
  ].filter(Boolean);
  const clauses = new Map<number, Sentence[]>();
  for (const sentence of draft.sentences)
    (clauses.get(sentence.line.clause) ?? clauses.set(sentence.line.clause, []).get(sentence.line.clause))?.push(
      sentence,
    );
  return [...clauses.values()].flatMap((clause) => {
    const items = clause.flatMap((sentence) =>
      sentence.rates.length + sentence.money.length > 0 ? instalmentsIn(sentence, totals) : [],
    );
    return items.length > 0 ? scheduleFaults(draft, items, clause, prices) : [];
  });
}

/** Figures that contradict each other. Which is right is a fact, so a person is asked. */
export function amountMismatch(draft: Draft): Fault[] {
  const totals = totalsOf(draft);
  const named = totals.filter(
    (sum, index) =>
      isWholePrice(labelOf(sum)) ||
      (totals[index - 1] && areTwins(totals[index - 1] as Sum, sum) && isWholePrice(labelOf(totals[index - 1] as Sum))),
  );
  const wholes = named.filter(({ currency }) => !currency || currency === named[0]?.currency);
  const footings = footingsOf(draft);
  return [
    ...totalFaults(draft, wholes, footings),
    ...twinFaults(draft, wholes),
    ...innerFaults(draft),
    ...footings.flatMap(({ faults }) => faults),
    ...instalmentFaults(draft, totals, footings),
  ];
}
