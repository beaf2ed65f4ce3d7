import { type Draft, quoteOf } from "../reading/draft.js";
import { groupBy } from "../reading/group.js";
import { inFigures } from "../reading/numerals.js";
import { type Fault, say } from "./finding.js";
import { instalmentFaults } from "./instalments.js";
import {
  AMOUNT_COLUMN,
  areTwins,
  cellValue,
  isWholePrice,
  labelOf,
  type Sum,
  sumsOf,
  totalsOf,
  UNIT_PRICE_COLUMN,
} from "./prices.js";
import { mismatch, type Stated, stated, statedCell } from "./stated.js";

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
  const allRows = draft.lines.flatMap((line) => (line.row?.[0] === line ? [line.row] : []));
  const tables = groupBy(allRows, ([first]) => first?.block.cell?.table);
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
    ...instalmentFaults(
      draft,
      totals,
      footings.map(({ place }) => place),
    ),
  ];
}
