import { createRequire } from "node:module";
import { encrypted, unreadable } from "../limits.js";

// word-extractor's public result cannot tell a cell from a tab, and prints "undefined" for an optional hyphen. So this
// takes the text one step earlier, from its inner class. The version is pinned for that reason.

/** The lengths of a file's stories: its body, footnotes, headers, comments, endnotes and text boxes, in that order. */
type Lengths = Record<"ccpText" | "ccpFtn" | "ccpHdd" | "ccpAtn" | "ccpEdn" | "ccpTxbx", number>;

export type Stories = Record<keyof Lengths, string>;

interface Extractor {
  _pieces: { text: string }[];
  _boundaries: Lengths;
  extract(reader: unknown): Promise<Stories>;
  extractWordDocument(container: unknown, stream: Buffer): Promise<Stories>;
}

const require = createRequire(import.meta.url);
const OleExtractor: new () => Extractor = require("word-extractor/lib/word-ole-extractor.js");
const BufferReader: new (file: Buffer) => unknown = require("word-extractor/lib/buffer-reader.js");

const ENCRYPTED = 0x100;
const WORD_97 = 0xa5ec;

class StoryExtractor extends OleExtractor {
  override extractWordDocument(container: unknown, stream: Buffer): Promise<Stories> {
    if (stream.readUInt16LE(0) === 0xa5dc) throw unreadable("It is from Word 95 or earlier. Save it as .docx.");
    if (stream.readUInt16LE(0) === WORD_97 && stream.readUInt16LE(10) & ENCRYPTED) throw encrypted();
    return super.extractWordDocument(container, stream);
  }

  /** Not needed, and it fails on some sound files. */
  writeBookmarks(): void {}

  buildDocument(): Stories {
    const text = this._pieces.map((piece) => piece.text).join("");
    let end = 0;
    const next = (name: keyof Lengths): string => {
      end += this._boundaries[name];
      return text.slice(end - this._boundaries[name], end);
    };
    if (text.length < this._boundaries.ccpText) throw new Error("a part of its text is missing");
    return {
      ccpText: next("ccpText"),
      ccpFtn: next("ccpFtn"),
      ccpHdd: next("ccpHdd"),
      ccpAtn: next("ccpAtn"),
      ccpEdn: next("ccpEdn"),
      ccpTxbx: next("ccpTxbx"),
    };
  }
}

/** With Word's own marks: `\r` ends a paragraph, `\x07` a cell and `\n` a row. Deleted text is `\0`. */
export const extractStories = (file: Buffer): Promise<Stories> => new StoryExtractor().extract(new BufferReader(file));
