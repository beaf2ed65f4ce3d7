import { readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { type FileProblem, fileProblem } from "./intake.js";
import { openForWriting } from "./open-files.js";

interface Found {
  path: string;
  size: number;
  modifiedAt: number;
}

interface Seen {
  signature: string;
  since: number;
  given: boolean;
}

export interface Scan {
  files: string[];
  problems: FileProblem[];
  /** Files in a folder that the recipe does not read. */
  ignored: string[];
}

/** Hidden files, Office's lock files, and downloads that are not finished. */
const NOT_AN_INPUT = /^[.~]|(~|\.(tmp|part|partial|crdownload|download|swp))$/i;
/** A watched file is taken once it has stayed the same for this long. */
const SETTLE_MS = 1000;
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Finds what is new in files and folders. Folders are read one level deep, oldest file first. */
export class Scanner {
  readonly #inputs: readonly string[];
  readonly #extensions: readonly string[] | undefined;
  readonly #seen = new Map<string, Seen>();
  readonly #reported = new Set<string>();
  /** Why the last scan could not list one of its inputs. A scan's own problems name it only the first time. */
  trouble: FileProblem | undefined;

  constructor(inputs: readonly string[], extensions: readonly string[] | undefined) {
    this.#inputs = inputs;
    this.#extensions = extensions;
  }

  /** Whether a file was seen that may still be being written. */
  get settling(): boolean {
    return [...this.#seen.values()].some(({ given }) => !given);
  }

  /** What is new or changed since the last scan. With `settled`, only files that have stopped changing. */
  async scan(settled: boolean): Promise<Scan> {
    const scan: Scan = { files: [], problems: [], ignored: [] };
    const present = new Set<string>();
    this.trouble = undefined;
    for (const input of this.#inputs) {
      try {
        for (const file of await this.#list(input, scan)) {
          present.add(file.path);
          this.#note(file);
        }
        this.#reported.delete(input);
      } catch (error) {
        this.trouble = fileProblem(input, error);
        if (this.#isNews(input)) scan.problems.push(this.trouble);
      }
    }
    for (const path of this.#seen.keys()) if (!present.has(path)) this.#seen.delete(path);
    const waiting = [...present]
      .map((path) => ({ path, seen: this.#seen.get(path) as Seen }))
      .filter(({ seen }) => !seen.given);
    const ages = waiting.map(({ seen }) => (settled ? performance.now() - seen.since : Number.POSITIVE_INFINITY));
    // Files that arrive together go in together, though one that never stops changing holds the others only so long.
    if (ages.some((age) => age < SETTLE_MS) && ages.every((age) => age < 10 * SETTLE_MS)) return scan;
    const still = waiting.filter((_, index) => (ages[index] as number) >= SETTLE_MS);
    const open = settled ? await openForWriting(still.map(({ path }) => path)) : [];
    for (const { path, seen } of still.filter((each) => !open.includes(each.path))) {
      seen.given = true;
      scan.files.push(path);
    }
    return scan;
  }

  /** Has the next scan give every file again. Taking one in twice changes nothing. */
  forget(): void {
    this.#seen.clear();
  }

  #isNews(path: string): boolean {
    return this.#reported.size < this.#reported.add(path).size;
  }

  async #list(input: string, scan: Scan): Promise<Found[]> {
    const info = await stat(input);
    if (!info.isDirectory()) return [{ path: input, size: info.size, modifiedAt: info.mtimeMs }];
    const found: Found[] = [];
    for (const name of (await readdir(input)).filter((entry) => !NOT_AN_INPUT.test(entry))) {
      const path = join(input, name);
      // It may have been moved away since the listing.
      const entry = await stat(path).catch(() => undefined);
      if (!entry && name.includes("\uFFFD") && this.#isNews(path))
        scan.problems.push({ file: path, message: "Its name is not in UTF-8. Rename it." });
      if (!entry?.isFile()) continue;
      if (!this.#extensions || this.#extensions.includes(extname(name).toLowerCase())) {
        found.push({ path, size: entry.size, modifiedAt: entry.mtimeMs });
      } else if (this.#isNews(path)) scan.ignored.push(path);
    }
    return found.sort((a, b) => a.modifiedAt - b.modifiedAt || byName(a.path, b.path));
  }

  #note({ path, size, modifiedAt }: Found): void {
    const signature = `${size} ${modifiedAt}`;
    if (this.#seen.get(path)?.signature !== signature)
      this.#seen.set(path, { signature, since: performance.now(), given: false });
  }

  /** Calls back when something changes, and gives the function that stops it. Scan on a timer too: shares send no events. */
  async watch(onChange: () => void): Promise<() => Promise<void>> {
    const { watch } = await import("chokidar");
    const watcher = watch([...this.#inputs], { depth: 0, ignoreInitial: true });
    watcher.on("all", onChange).on("error", onChange);
    return () => watcher.close();
  }
}
