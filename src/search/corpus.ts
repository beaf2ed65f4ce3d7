import { LoopwrightError } from "../journal/errors.js";
import { sha256 } from "../journal/json.js";
import type { Files } from "../runtime/context.js";
import type { Passage } from "./passages.js";

export interface FileNote {
  file: string;
  reason: string;
}

/** The text of a folder at one moment. Do not change it. */
export interface Corpus {
  /** The SHA-256 of the rest. It does not depend on where the folder is, or on its files' dates. */
  readonly hash: string;
  /** The files that were read. */
  readonly files: readonly string[];
  readonly passages: readonly Passage[];
  /** The files that were not read. */
  readonly skipped: readonly FileNote[];
  /** What was left out of files that were read, such as footnotes. */
  readonly warnings: readonly FileNote[];
}

type Content = Omit<Corpus, "hash">;

const FORMAT = 1;
const KEPT_OPEN = 4;
const opened = new Map<string, Corpus>();

const bytesOf = ({ files, passages, skipped, warnings }: Content): Buffer =>
  Buffer.from(JSON.stringify({ corpus: FORMAT, files, passages, skipped, warnings }));

/** The one object for this hash, since an index belongs to an object. */
function share(corpus: Corpus): Corpus {
  const shared = opened.get(corpus.hash) ?? corpus;
  opened.delete(shared.hash);
  opened.set(shared.hash, shared);
  for (const oldest of [...opened.keys()].slice(0, -KEPT_OPEN)) opened.delete(oldest);
  return shared;
}

export const corpusOf = (content: Content): Corpus => share({ hash: sha256(bytesOf(content)), ...content });

/** Keeps a corpus in the store, and gives its hash. Put that in a run's input, or return it from a step. */
export const keepCorpus = (files: Files, corpus: Corpus): Promise<string> => files.put(bytesOf(corpus));

function parse(bytes: Uint8Array): (Content & { corpus?: unknown }) | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

/** The corpus that was kept under this hash. The last four stay in memory, with their indexes. Throws `NO_CORPUS`. */
export async function openCorpus(files: Files, hash: string): Promise<Corpus> {
  const known = opened.get(hash);
  if (known) return share(known);
  const bytes = await files.get(hash);
  const stored = bytes && parse(bytes);
  if (stored?.corpus !== FORMAT)
    throw new LoopwrightError("NO_CORPUS", `This store holds no corpus ${hash}. Keep it with keepCorpus first.`);
  const { corpus: _, ...content } = stored;
  return share({ hash, ...content });
}
