import type { Block } from "./document.js";
import { numeral } from "./numerals.js";

/** In order of preference, so that a list which starts at "i" is Roman and one that reaches it from "h" is not. */
const FORMATS = [
  ...["decimal", "decimalZero", "lowerRoman", "upperRoman", "lowerLetter", "upperLetter", "chineseCounting"],
  ...["chineseLegalSimplified", "decimalEnclosedCircle", "ideographTraditional", "decimalFullWidth", "cardinalText"],
];

interface Count {
  prefix: string;
  value: number;
  format: string;
  suffix: string;
}

let known: Map<string, Pick<Count, "value" | "format">[]> | undefined;

function readings(sign: string): Pick<Count, "value" | "format">[] {
  if (/^[1-9]\d*$/.test(sign)) return [{ value: Number(sign), format: "decimal" }];
  if (!known) {
    known = new Map();
    for (let value = 1; value < 400; value++) {
      for (const format of FORMATS) {
        const key = numeral(value, format);
        known.set(key, [...(known.get(key) ?? []), { value, format }]);
      }
    }
  }
  return known.get(sign) ?? [];
}

/** The last number in a label, read so that it follows `previous` where it can. */
function countOf(label: string, previous: Count | undefined): Count | undefined {
  const [, prefix = "", sign = "", suffix = ""] =
    /^(.*?)(\d+|[a-zA-Z-]+|[零一二三四五六七八九十百壹贰叁肆伍陆柒捌玖拾]+|[①-⑳甲乙丙丁戊己庚辛壬癸]|[０-９]+)([^\da-zA-Z]{0,3})$/.exec(
      label.slice(0, 100),
    ) ?? [];
  const all = readings(sign);
  const best = all.find(({ value, format }) => format === previous?.format && value === previous.value + 1) ?? all[0];
  return best && { prefix, suffix, ...best };
}

const written = ({ prefix, value, format, suffix }: Count): string => prefix + numeral(value, format) + suffix;
const stem = (count: Count): string => written({ ...count, suffix: "" });
const kindOf = ({ prefix, format, suffix }: Count): string => [prefix.replace(/\d+/g, "0"), format, suffix].join("|");

export interface Numbered {
  block: Block;
  fate: "kept" | "added" | "removed";
}

/** One list: its last item as the original numbered it, and as it is numbered now. */
interface Sequence {
  depth: number;
  was: Count;
  now: Count;
  orphaned?: boolean;
}

/** A new item starts its sublists again. Those of a removed one join the item before it. */
function closeSublists(lists: Map<string, Sequence>, depth: number, fate: Numbered["fate"]): void {
  for (const [key, list] of lists) {
    if (list.depth <= depth) continue;
    if (fate === "kept") lists.delete(key);
    else if (fate === "added") list.now = { ...list.now, value: 0 };
    else list.orphaned = true;
  }
}

/** Numbers added paragraphs and moves the numbers after them, as far as the labels show which list each belongs to. */
export function renumber(entries: readonly Numbered[]): void {
  const lists = new Map<string, Sequence>();
  const latest: (Sequence | undefined)[] = [];
  for (const { block, fate } of entries) {
    const depth = block.depth ?? 0;
    const was = block.label === undefined ? undefined : countOf(block.label, latest[depth]?.was);
    if (!was) continue;
    const key = `${depth}|${kindOf(was)}`;
    const list = lists.get(key);
    const follows =
      list &&
      (fate === "added" || list.orphaned || (was.value === list.was.value + 1 && was.prefix === list.was.prefix));
    const value = follows ? list.now.value + 1 : fate === "added" ? 1 : was.value;
    const parent = latest[depth - 1];
    const inherits = parent && (fate === "added" ? /\d\.$/.test(was.prefix) : was.prefix === `${stem(parent.was)}.`);
    const prefix = inherits && parent.now.format === "decimal" ? `${stem(parent.now)}.` : was.prefix;
    const now = { ...was, prefix, value: fate === "removed" ? value - 1 : value };
    const sequence = { depth, was: fate === "added" ? (list?.was ?? { ...was, value: 0 }) : was, now };
    lists.set(key, sequence);
    latest[depth] = sequence;
    latest.length = depth + 1;
    closeSublists(lists, depth, fate);
    block.label = written(now);
  }
}
