import { type Outcome, outcomesOf, type Plan } from "../changes.js";
import { type Addition, type Block, outerTable } from "../document.js";
import { type Layout, lineEnd, lineStart, type Place, type Span } from "./layout.js";
import { editedTokens, type Token } from "./rewrite-inline.js";

/** Stands for a new line inside a paragraph, until its indentation is known. */
export const BREAK = "\0";

/** Gives the source for the tokens of a block. */
export type Speller = (tokens: readonly Token[], block: Block) => string;

export const spellPlain: Speller = (tokens, { cell }) =>
  tokens
    .map(({ raw, fresh }) =>
      fresh ? (cell ? raw.replaceAll("|", "\\|") : raw).replaceAll("\n", cell ? " " : BREAK) : raw,
    )
    .join("");

interface Patch extends Span {
  text: string;
}

const relabelled = (prefix: string, label: string | undefined): string =>
  label && /^\d/.test(label) ? prefix.replace(/\d+[.)](?=\D*$)/, label) : prefix;

class Rewriter {
  readonly patches: Patch[] = [];
  readonly #source: string;
  readonly #places: Place[];
  readonly #spell: Speller;
  readonly #newline: string;
  /** Whether paragraphs have an empty line between them. */
  readonly #spaced: boolean;
  readonly #tableEnds = new Map<number | undefined, number>();

  constructor({ source, places }: Layout, spell: Speller, markdown: boolean) {
    this.#source = source;
    this.#places = places;
    this.#spell = spell;
    this.#newline = /\r\n|\n|\r/.exec(source)?.[0] ?? "\n";
    const prose = places.slice(0, -1).filter(({ block }) => !block.cell);
    this.#spaced = markdown || prose.filter(({ end }) => this.#emptyAfter(end)).length * 2 >= prose.length;
    for (const { block, end } of places) if (block.cell) this.#tableEnds.set(outerTable(block), end);
  }

  edit(place: Place, tokens: Token[], removed: boolean): void {
    const spell = place.literal ? spellPlain : this.#spell;
    const start = lineStart(this.#source, place.from);
    const alone =
      start + place.prefix.length === place.from && /^[\s#=-]*$/.test(this.#source.slice(place.to, place.end));
    const unpaired = tokens.filter(
      ({ pair }) => pair !== undefined && tokens.filter((each) => each.pair === pair).length < 2,
    );
    if (!removed || !alone || place.block.cell || unpaired.length > 0) {
      const text = this.#withBreaks(spell(tokens, place.block), place.prefix);
      const padding = place.block.cell && /^ \|/.test(this.#source.slice(place.from - 1, place.from + 1)) ? " " : "";
      this.#patch(place, text + padding);
      return;
    }
    let to = this.#nextLine(place.end);
    const emptyBefore = start === 0 || /[\r\n]\s*?\n$|\r\r$/.test(this.#source.slice(Math.max(0, start - 6), start));
    if (emptyBefore && this.#emptyAfter(place.end)) to = this.#nextLine(lineEnd(this.#source, to));
    this.#patch({ from: start, to }, "");
  }

  renumber({ from, prefix, block }: Place, label: string | undefined): void {
    const start = lineStart(this.#source, from);
    if (label !== block.label && relabelled(prefix, block.label) === prefix && this.#source.startsWith(prefix, start))
      this.#patch({ from: start, to: start + prefix.length }, relabelled(prefix, label));
  }

  /** The new paragraphs that follow one block. */
  add(after: number, added: readonly { block: Block; source: Addition }[]): void {
    const [anchor, next] = [this.#places[after], this.#places[after + 1]];
    const end = anchor && (this.#tableEnds.get(outerTable(anchor.block)) ?? anchor.end);
    const tight = (model: Place | undefined): boolean => Boolean(model?.block.label) && !this.#isLoose(model);
    let inList = Boolean(anchor?.block.label);
    const lines = added.map(({ block, source }, index) => {
      const model = this.#places[source.like ?? -1];
      const close = (inList && tight(model)) || (!this.#spaced && !anchor?.block.cell);
      inList = Boolean(block.label);
      const gap = close || (index === 0 && !anchor) ? "" : this.#newline;
      const prefix = relabelled(model?.prefix ?? "", block.label);
      return (
        gap +
        prefix +
        this.#withBreaks(this.#spell(wrappedLike(this.#source, model, block.text), block), prefix) +
        this.#newline
      );
    });
    const from = end === undefined ? lineStart(this.#source, next?.from ?? 0) : this.#nextLine(end);
    const unended = end === this.#source.length ? this.#newline : "";
    const apart = this.#spaced && (end === undefined || !this.#emptyAfter(end)) && !(inList && next?.block.label);
    this.#patch({ from, to: from }, unended + lines.join("") + (apart ? this.#newline : ""));
  }

  #isLoose(model: Place | undefined): boolean {
    const index = model ? this.#places.indexOf(model) : -1;
    const first = this.#places[index + 1]?.block.label ? model : this.#places[index - 1];
    return Boolean(first?.block.label) && this.#emptyAfter(first?.end ?? 0);
  }

  #withBreaks(text: string, prefix: string): string {
    return text.replaceAll(BREAK, this.#newline + prefix.replace(/[^>\s]/g, " "));
  }

  #patch({ from, to }: Span, text: string): void {
    this.patches.push({ from, to, text });
  }

  #nextLine(end: number): number {
    return Math.min(this.#source.length, end + (this.#source.startsWith("\r\n", end) ? 2 : 1));
  }

  #emptyAfter(end: number): boolean {
    const start = this.#nextLine(end);
    return this.#source.slice(start, lineEnd(this.#source, start)).trim() === "";
  }
}

/** A new paragraph is bold or italic if the whole of its model is. */
function wrappedLike(source: string, model: Place | undefined, text: string): Token[] {
  const [first, last] = [model?.pieces[0], model?.pieces.at(-1)];
  const body = { raw: text, text, fresh: true };
  if (!first?.style || first === last || first.pair !== last?.pair) return [body];
  const mark = { raw: source.slice(first.from, first.to), text: "", pair: first.pair };
  return [mark, body, mark];
}

const isAdded = (outcome: Outcome | undefined): outcome is Outcome & { source: Addition } => outcome?.fate === "added";

/** The user's own text, with only these changes. */
export function rewrite(layout: Layout, plan: Plan, spell: Speller, markdown: boolean): string {
  const { source, places } = layout;
  const rewriter = new Rewriter(layout, spell, markdown);
  const outcomes = outcomesOf(
    places.map(({ block }) => block),
    plan,
  );
  let added: (Outcome & { source: Addition })[] = [];
  for (const [index, outcome] of outcomes.entries()) {
    if (isAdded(outcome)) {
      added.push(outcome);
      if (isAdded(outcomes[index + 1])) continue;
      rewriter.add(outcome.source.after, added);
      added = [];
      continue;
    }
    const [place, edits] = [places[Number(outcome.source)], plan.edits.get(Number(outcome.source))];
    if (place && outcome.fate === "kept") rewriter.renumber(place, outcome.block.label);
    if (place && edits) rewriter.edit(place, editedTokens(source, place, edits), outcome.fate === "removed");
  }
  let copied = 0;
  const parts = rewriter.patches
    .sort((one, other) => one.from - other.from)
    .map(({ from, to, text }) => {
      const kept = source.slice(copied, Math.max(copied, from));
      copied = Math.max(copied, to);
      return kept + text;
    });
  return parts.join("") + source.slice(copied);
}
