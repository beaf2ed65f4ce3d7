import { printable } from "../document.js";
import type { Archive } from "./archive.js";
import { runXml } from "./markup.js";
import { escapeXml } from "./xml.js";

export interface RedlineOptions {
  /** The name that Word shows beside each change. */
  author: string;
  date: Date;
  /** With `false`, the file holds no trace of the changes' comments. Those that it had already stay. */
  comments: boolean;
}

/** The marks that go around the text that a comment is about. */
export interface Anchors {
  open: string;
  close: string;
}

/** Makes the markup of changes: tracked, or with no options, plain. */
export class Pen {
  /** The XML of each comment so far. */
  readonly comments: string[] = [];
  readonly #options: RedlineOptions | undefined;
  readonly #taken = new Set<number>();
  #lastId = 0;

  constructor(archive: Archive, options: RedlineOptions | undefined) {
    this.#options = options;
    for (const name of archive.names.filter((each) => /^[^/]+\/[^/]+\.xml$/i.test(each) && !/^customXml/i.test(each))) {
      for (const [, id] of archive.text(name).matchAll(/:id\s*=\s*["'](\d+)/g)) this.#taken.add(Number(id));
    }
  }

  get tracks(): boolean {
    return this.#options !== undefined;
  }

  #id(): number {
    do this.#lastId++;
    while (this.#taken.has(this.#lastId));
    return this.#lastId;
  }

  /** The attributes of one tracked change. */
  stamp(id = this.#id()): string {
    const author = escapeXml(printable(this.#options?.author ?? "").replace(/\s+/g, " "));
    return `w:id="${id}" w:author="${author}" w:date="${this.#options?.date.toISOString().replace(/\.\d+/, "")}"`;
  }

  /** A copy of markup in which an earlier change has an id of its own. */
  copy(xml: string): string {
    return xml.replace(/(<[^<>]*?:id\s*=\s*["'])-?\d+/g, (_, start: string) => start + this.#id());
  }

  inserted(runs: string): string {
    return this.tracks && runs !== "" ? `<w:ins ${this.stamp()}>${runs}</w:ins>` : runs;
  }

  deleted(runs: string): string {
    return this.tracks ? `<w:del ${this.stamp()}>${runs}</w:del>` : "";
  }

  /** `inNewText` puts the reference in an insertion, so that it goes when its paragraph is rejected. */
  comment(text: string | undefined, inNewText = false): Anchors {
    if (!this.#options?.comments || !text?.trim()) return { open: "", close: "" };
    const id = this.#id();
    const paragraphs = printable(text)
      .split("\n")
      .map((line, index) => `<w:p>${index === 0 ? "<w:r><w:annotationRef/></w:r>" : ""}${runXml(line, "")}</w:p>`);
    this.comments.push(`<w:comment ${this.stamp(id)}>${paragraphs.join("")}</w:comment>`);
    const reference = `<w:r><w:commentReference w:id="${id}"/></w:r>`;
    return {
      open: `<w:commentRangeStart w:id="${id}"/>`,
      close: `<w:commentRangeEnd w:id="${id}"/>${inNewText ? this.inserted(reference) : reference}`,
    };
  }
}
