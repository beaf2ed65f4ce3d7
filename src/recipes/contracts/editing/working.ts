import type { Block } from "../../../documents.js";
import type { Playbook } from "../playbook.js";
import { type Draft, draftOf } from "../reading/draft.js";
import { squeeze } from "../reading/fold.js";
import type { Span } from "../reading/lines.js";
import { faultsOf, type Identified, shortHash } from "../rules/check.js";
import type { Fix, Query } from "../rules/finding.js";
import { type Addition, placeClause } from "./clauses.js";
import { insert, type Origin, type Reason, type Revision, replace, revised, traceBack } from "./revision.js";

/** The fixes that settle one finding. They are made together or not at all. */
export interface Amendment {
  fixes: readonly Fix[];
  reason: Reason;
}

const collide = (a: Span, b: Span): boolean =>
  a.line === b.line &&
  ((a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end && a.start < a.end));

/** At one place, words that carry a sentence on come before a sentence that follows it. */
function inReadingOrder(a: { span: Span; text: string }, b: { span: Span; text: string }): number {
  const carriesOn = (text: string): number => Number(/^[，,（(]/.test(text));
  return a.span.start - b.span.start || a.span.end - b.span.end || carriesOn(b.text) - carriesOn(a.text);
}

/** The draft with a revision applied. It never changes: `amend` gives the next revision. */
export class Working {
  readonly original: readonly Block[];
  readonly revision: Revision;
  readonly draft: Draft;
  readonly #origins: Origin[];

  #twins: number[] | undefined;

  constructor(original: readonly Block[], revision: Revision, playbook: Playbook) {
    const { blocks, origins } = revised(original, revision);
    [this.original, this.revision, this.#origins] = [original, revision, origins];
    this.draft = draftOf(blocks, playbook);
  }

  get faults(): Identified[] {
    return faultsOf(this.draft);
  }

  with(revision: Revision): Working {
    return new Working(this.original, revision, this.draft.playbook);
  }

  originOf(line: number): Origin {
    return this.#origins[line] as Origin;
  }

  lineOf(origin: Origin): number {
    return this.#origins.findIndex((each) =>
      "block" in origin
        ? "block" in each && each.block === origin.block
        : "insertion" in each && each.insertion === origin.insertion,
    );
  }

  /** The same stretch in the original, unless it is in a new paragraph. */
  trace(span: Span): { block: number; start: number; end: number } | undefined {
    const origin = this.#origins[span.line];
    return origin && "block" in origin
      ? { block: origin.block, ...traceBack(this.revision, origin.block, span).was }
      : undefined;
  }

  /**
   * A question's name comes from its place in the original. So it stays the same while other blanks are filled, and in the
   * next draft while its paragraph and the one above do, and an old sheet can never put an answer into another blank.
   */
  nameOf({ id }: Query): string {
    if (typeof id === "string") return id;
    const was = this.trace(id.span);
    if (!was) return `${id.stem}_${shortHash(`${this.draft.lines[id.span.line]?.text}\n${id.span.start}`)}`;
    const context = (block: number): string =>
      squeeze(`${this.original[block - 1]?.text ?? ""}|${this.original[block]?.text}`);
    if (!this.#twins) {
      const times = new Map<string, number>();
      this.#twins = this.original.map(
        (_, block) => times.set(context(block), (times.get(context(block)) ?? 0) + 1).get(context(block)) as number,
      );
    }
    return `${id.stem}_${shortHash(`${context(was.block)}\n${this.#twins[was.block]}\n${was.start}`)}`;
  }

  #add(revision: Revision, { after, text, like }: Addition, reason: Reason): Revision {
    const model = like === undefined ? undefined : this.#origins[like];
    const dress = model && ("block" in model ? model.block : revision.insertions[model.insertion]?.like);
    return insert(this.original, revision, this.#origins[after], { text, like: dress, reasons: [reason] });
  }

  /** Makes the amendments, except any that touches the words of an earlier one. That is left for the next round. */
  amend(amendments: readonly Amendment[]): { revision: Revision; made: Amendment[] } {
    const made: Amendment[] = [];
    const edits = new Map<number, { span: Span; text: string; reason: Reason }[]>();
    let [revision, clauses] = [this.revision, 0];
    for (const amendment of amendments) {
      const { fixes, reason } = amendment;
      if (fixes.some((fix) => "span" in fix && edits.get(fix.span.line)?.some(({ span }) => collide(span, fix.span))))
        continue;
      made.push(amendment);
      for (const fix of fixes) {
        if ("span" in fix) edits.set(fix.span.line, [...(edits.get(fix.span.line) ?? []), { ...fix, reason }]);
        else
          for (const added of "title" in fix ? placeClause(this.draft, fix.title, fix.text, clauses++) : [fix])
            revision = this.#add(revision, added, reason);
      }
    }
    // From the end of each paragraph, so that no edit moves the place of one that is still to come.
    for (const inLine of edits.values())
      for (const { span, text, reason } of inLine.sort(inReadingOrder).reverse())
        revision = replace(this.original, revision, this.#origins[span.line] as Origin, span, text, reason);
    return { revision, made };
  }
}
