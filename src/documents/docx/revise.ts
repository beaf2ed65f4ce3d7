import { invalidChange, type Plan } from "../changes.js";
import type { Addition, Edit } from "../document.js";
import { endsSentence } from "../wrapping.js";
import { CONTENT_TYPES } from "./archive.js";
import type { Site } from "./body.js";
import { storeComments } from "./comments.js";
import { bodyFormats, formatsLike, looksLikeHeading } from "./formats.js";
import { Pen, type RedlineOptions } from "./pen.js";
import type { WordFile } from "./read.js";
import { type NewParagraph, ParagraphReviser } from "./revise-paragraphs.js";
import { TextReviser, type Tools } from "./revise-text.js";
import { RunEditor } from "./run-editor.js";
import { XmlEditor } from "./xml-editor.js";

const uncommented = <Item extends { comment?: string }>(items: readonly Item[]): Item[] =>
  items.map((item) => ({ ...item, comment: undefined }));

class Reviser {
  readonly #file: WordFile;
  readonly #tools: Tools;
  readonly #paragraphs: ParagraphReviser;

  constructor(file: WordFile, tools: Tools) {
    this.#file = file;
    this.#tools = tools;
    this.#paragraphs = new ParagraphReviser(tools);
  }

  run(plan: Plan): void {
    const { sites, body } = this.#file;
    const [start] = body.children;
    if (start && plan.additions.has(-1)) this.#paragraphs.addBefore(start, this.#formatted(plan.additions.get(-1)));
    for (const [index, site] of sites.entries()) {
      const [edits = [], remarks = []] = [plan.edits.get(index), plan.remarks.get(index)];
      const additions = this.#formatted(plan.additions.get(index));
      this.#revise(site, edits, plan.removed.has(index), additions);
      const inBox = site.host && site.anchor.from > site.host.from;
      if (site.twin)
        this.#revise(site.twin, uncommented(edits), plan.removed.has(index), inBox ? uncommented(additions) : []);
      if (remarks.length === 0) continue;
      const text = new TextReviser(this.#tools, site);
      for (const remark of remarks) text.remark(remark);
    }
    this.#paragraphs.finish();
  }

  #revise(site: Site, edits: Edit[], removed: boolean, additions: NewParagraph[]): void {
    const [first] = edits;
    if (first && site.gone === "cell")
      throw invalidChange(
        `Block ${first.block} is in a row or cell that an earlier tracked change deleted. Leave it out.`,
      );
    if (first && site.gone) {
      // Text in a paragraph whose mark is deleted would run into the next, so it gets a paragraph of its own.
      const [text, comment] = [
        edits.map((edit) => edit.text).join(""),
        edits.map((edit) => edit.comment ?? "").join("\n"),
      ];
      this.#paragraphs.addAfter({ ...site, anchor: site.paragraph }, [
        { ...formatsLike(this.#tools.xml, site), text, comment: comment.trim() },
      ]);
    } else if (first) {
      const text = new TextReviser(this.#tools, site);
      for (const edit of edits) text.edit(edit);
    }
    if (removed) this.#paragraphs.remove(site, additions.length > 0 && site.anchor === site.paragraph);
    if (additions.length > 0) this.#paragraphs.addAfter(site, additions);
  }

  #formatted(additions: readonly Addition[] = []): NewParagraph[] {
    const { xml } = this.#tools;
    const { sites } = this.#file;
    return additions.map(({ text, comment, like, after }) => {
      const model = sites[like ?? -1];
      const underHeading = model && like === after && looksLikeHeading(model) && endsSentence(text);
      return { text, comment, ...(model && !underHeading ? formatsLike(xml, model) : bodyFormats(xml, sites, after)) };
    });
  }
}

/** Makes changes inside a Word file: tracked, or with no options, untracked. */
export function reviseWordFile(file: WordFile, plan: Plan, options?: RedlineOptions): Uint8Array {
  const { archive } = file;
  const [xml, pen] = [new XmlEditor(file.source), new Pen(archive, options)];
  new Reviser(file, { xml, pen, runs: new RunEditor(xml, pen) }).run(plan);
  archive.set(file.main, xml.finish(file.root));
  storeComments(file, pen.comments);
  // Word refuses a template under the name of a document.
  const types = archive.text(CONTENT_TYPES);
  if (types.includes(".template.main+"))
    archive.set(CONTENT_TYPES, types.replace(".template.main+", ".document.main+"));
  return archive.pack();
}
