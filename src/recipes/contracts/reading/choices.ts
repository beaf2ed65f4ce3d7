import type { Box } from "./blanks.js";
import type { Line, Span } from "./lines.js";
import { numberOf } from "./numerals.js";

export interface Option {
  /** What a person writes to choose it. */
  name: string;
  chosen: boolean;
  /** The text that holds only if it is chosen. */
  spans: Span[];
  box?: Span;
}

/** Alternatives that a form offers: boxes to tick, or numbered ways of which a blank names one. */
export interface Choice {
  options: Option[];
  /** The blank that takes the number of the way. */
  selector?: Span;
}

const SELECTOR = /第([^第。；]{0,40}?)种/;
const WAY = /^ *\(?(\d{1,2}|[一二三四五六七八九]|[A-H])[).、] */;

const nameOf = (written: string): string => (/^[A-H]$/.test(written) ? written : String(numberOf(written)));

function waysAfter(lines: readonly Line[], index: number, picked: readonly string[]): Option[] {
  const options: Option[] = [];
  let style: string | undefined;
  for (const line of lines.slice(index + 1, index + 60)) {
    const [lead, number] = WAY.exec(line.block.label ?? line.text) ?? [];
    const shape = lead
      ?.trim()
      .replace(/\d+/, "1")
      .replace(/[一-龥]/, "一")
      .replace(/[A-H]/, "A");
    style ??= shape;
    const name = number && nameOf(number);
    if (name && shape === style && (/[A-H]/.test(name) || name === String(options.length + 1)))
      options.push({ name, chosen: picked.includes(name), spans: [] });
    else if (options.length === 0 || (line.heading && line.heading.level <= 3) || shape === style || line.signing)
      break;
    options.at(-1)?.spans.push({ line: line.index, start: 0, end: line.text.length });
  }
  return options;
}

function numberedChoice(lines: readonly Line[], line: Line): Choice | undefined {
  const found = line.text.includes("种") ? SELECTOR.exec(line.text) : null;
  if (!found) return undefined;
  const blank = line.blanks.find(({ start }) => start > found.index && start < found.index + found[0].length);
  const picked = blank ? [] : (found[1]?.match(/\d+|[一二三四五六七八九A-H]/g) ?? []).map(nameOf);
  const options = waysAfter(lines, line.index, picked);
  if (options.length < 2 || !(blank || options.some(({ chosen }) => chosen))) return undefined;
  return { options, selector: blank && { line: line.index, start: blank.start, end: blank.end } };
}

/** A box at the head of a paragraph governs all of it. Among others in a sentence, it governs only the next few words. */
function optionOf(line: Line, box: Box, next: Box | undefined): Option {
  const rest = line.text.slice(box.end, next?.start);
  const isAlone = line.boxes.length === 1 && /^[\s\d.()、]*$/.test(line.text.slice(0, box.start));
  const length = isAlone ? rest.length : (/[。；，]|\. |之日/.exec(rest)?.index ?? rest.length);
  const name = rest
    .slice(0, Math.min(length, 60))
    .replace(/\{\{.*|[:；;。].*/, "")
    .trim();
  const at = (start: number, end: number): Span => ({ line: line.index, start, end });
  const own = line.text.slice(box.start, box.end).replace(/[{}☐□ ]/g, "");
  return { name: name || own, chosen: box.ticked, spans: [at(box.end, box.end + length)], box: at(box.start, box.end) };
}

export function choicesIn(lines: readonly Line[]): Choice[] {
  const choices: Choice[] = [];
  let list: Choice | undefined;
  for (const line of lines) {
    const numbered = numberedChoice(lines, line);
    if (numbered) choices.push(numbered);
    const leads = line.boxes[0] !== undefined && line.text.slice(0, line.boxes[0].start).trim() === "";
    if (!leads) list = undefined;
    for (const [index, box] of line.boxes.entries()) {
      const since = line.text.slice(line.boxes[index - 1]?.end ?? box.start, box.start);
      if (!list || /[。，]|享有/.test(since)) {
        list = { options: [] };
        choices.push(list);
      }
      list.options.push(optionOf(line, box, line.boxes[index + 1]));
    }
    if (!leads || /。 *$/.test(line.text)) list = undefined;
  }
  return choices;
}
