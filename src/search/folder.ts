import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, extname, join, sep } from "node:path";
import { checkBytes, DOCUMENT_LIMITS, unreadable } from "../documents/limits.js";
import { readDocument } from "../documents/read.js";
import { fileProblem } from "../sources/intake.js";
import { type Corpus, corpusOf, type FileNote } from "./corpus.js";
import { type Passage, passagesOf } from "./passages.js";

const SEARCH_LIMITS = Object.freeze({
  /** Files and folders, read or not. */
  entries: 50_000,
  /** Of all passages together. */
  characters: 30_000_000,
});

export interface FolderOptions {
  /** Paths to leave out, such as the folder that your own output goes to. */
  except?: readonly string[];
}

const EXTENSIONS = [".txt", ".text", ".md", ".markdown", ".mdown", ".mkd", ".docx", ".doc", ".pdf"];
/** Hidden files, Office's lock files, and what operating systems and npm leave behind. */
const NO_DOCUMENT = /^(?:\.|~\$|(?:node_modules|__MACOSX|Thumbs\.db|desktop\.ini)$)/;

const tooLarge = (what: string): Error => unreadable(`It holds more than ${what}. Give a smaller folder.`);

class FolderReader {
  readonly files: string[] = [];
  readonly passages: Passage[] = [];
  readonly skipped: FileNote[] = [];
  readonly warnings: FileNote[] = [];
  readonly #root: string;
  readonly #seen: Set<string>;
  #entries = 0;
  #characters = 0;

  constructor(root: string, except: readonly string[]) {
    this.#root = join(root, sep);
    this.#seen = new Set([root, ...except]);
  }

  async walk(folder: string, names: string[], prefix: string): Promise<void> {
    for (const name of names.filter((each) => !NO_DOCUMENT.test(each)).sort()) {
      if (++this.#entries > SEARCH_LIMITS.entries) throw tooLarge(`${SEARCH_LIMITS.entries} files`);
      // macOS spells accents in names apart from their letters.
      const file = prefix + name.normalize("NFC");
      const inner = await this.#visit(join(folder, name), file).catch((error: unknown) => {
        const reason = name.includes("\uFFFD")
          ? "Its name is not in UTF-8. Rename it."
          : fileProblem(file, error).message;
        this.skipped.push({ file, reason: reason.replaceAll(this.#root, "") });
      });
      if (this.#characters > SEARCH_LIMITS.characters) throw tooLarge(`${SEARCH_LIMITS.characters} characters`);
      if (inner) await this.walk(join(folder, name), inner, `${file}/`);
    }
  }

  /** Reads a file, or gives the names in a folder. */
  async #visit(path: string, file: string): Promise<string[] | undefined> {
    const real = await realpath(path);
    if (this.#seen.has(real)) return undefined;
    if (!real.startsWith(this.#root)) throw unreadable("It is a link that leads out of the folder. Copy it in.");
    if ((await stat(real)).isDirectory()) {
      this.#seen.add(real);
      return readdir(real);
    }
    await this.read(real, file);
    this.#seen.add(real);
    return undefined;
  }

  async read(path: string, file: string): Promise<void> {
    const info = await stat(path);
    if (!info.isFile() || !EXTENSIONS.includes(extname(file).toLowerCase()))
      throw unreadable("It is not a .txt, .md, .docx, .doc or .pdf file.");
    checkBytes("has", info.size, DOCUMENT_LIMITS.fileBytes);
    const { blocks, warnings } = await readDocument({ name: file, bytes: await readFile(path) });
    this.files.push(file);
    for (const reason of warnings) this.warnings.push({ file, reason });
    for (const passage of passagesOf(file, blocks)) {
      this.passages.push(passage);
      this.#characters += passage.text.length;
    }
  }
}

/**
 * Reads the documents in a folder and the folders under it, or one document. A file that cannot be read is listed in
 * `skipped`. Throws `UNREADABLE_INPUT` if the path itself cannot be read, or holds more than 50,000 files or 30 million
 * characters.
 */
export async function readFolder(path: string, { except = [] }: FolderOptions = {}): Promise<Corpus> {
  try {
    const root = await realpath(path);
    const reader = new FolderReader(root, await Promise.all(except.map((each) => realpath(each).catch(() => each))));
    if ((await stat(root)).isDirectory()) await reader.walk(root, await readdir(root), "");
    else await reader.read(root, basename(path).normalize("NFC"));
    const { files, passages, skipped, warnings } = reader;
    return corpusOf({ files, passages, skipped, warnings });
  } catch (error) {
    throw unreadable(fileProblem(path, error).message);
  }
}
