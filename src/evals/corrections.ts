import { attempt } from "../documents/decode.js";
import { PERSONAL_KINDS } from "../harness/personal.js";
import type { JournalEvent } from "../journal/events.js";
import { type Json, mapStrings, plain, sha256 } from "../journal/json.js";
import { checkKeys, checkName, misuse } from "../runtime/definition.js";
import { ENVIRONMENT } from "../runtime/environment.js";
import type { Runtime } from "../runtime/runtime.js";
import { bytesOf, type Case, type Content } from "./case.js";
import { CorrectedCase } from "./corrected-case.js";
import { recallSecrets } from "./replay/export.js";
import { Pseudonyms } from "./replay/pseudonyms.js";

export interface CorrectionsQuery {
  task: string;
  /** Runs created at or after this time. */
  since?: number;
  /** Fields whose text is masked too, wherever it occurs, such as a customer's name. */
  hide?: readonly string[];
  /** Keeps cases that need a file which cannot be masked, such as a Word file, with that file as it is. Default: false. */
  unmaskedFiles?: boolean;
}

/** A run that people corrected: as a case, or with why it cannot be one. */
export type Correction = { run: string } & ({ case: Case } | { skipped: "binary_file" });

const PAGE = 200;
const HASH = /(?<=")[0-9a-f]{64}(?=")/g;

async function filesNamedIn(runtime: Runtime, value: Json): Promise<Map<string, Uint8Array>> {
  const hashes = new Set<string>();
  for (const [hash] of JSON.stringify(value).matchAll(HASH)) hashes.add(hash);
  const found = await Promise.all([...hashes].map(async (hash) => [hash, await runtime.files.get(hash)] as const));
  return new Map(found.flatMap(([hash, bytes]) => (bytes ? [[hash, bytes] as const] : [])));
}

/** A text file as its text. Any other stays as it is. */
function contentOf(bytes: Uint8Array): Content {
  const text = attempt("utf-8", bytes);
  const isText = text !== undefined && !text.includes("\0") && !text.startsWith("%PDF");
  return isText ? { text } : { base64: Buffer.from(bytes).toString("base64") };
}

/** Masks a case as an export is masked. A name or a secret is also found where only the rest of the run shows it to be one. */
async function masked(
  runtime: Runtime,
  found: Case,
  events: readonly JournalEvent[],
  pseudonyms: Pseudonyms,
  unmaskedFiles: boolean,
): Promise<Case | undefined> {
  const env = runtime[ENVIRONMENT];
  const { now, note, ...rest } = found;
  const files = await filesNamedIn(runtime, plain([found.input, found.script], "The case") as Json);
  const contents = [...files.values()].map(contentOf);
  if (!unmaskedFiles && contents.some((content) => "base64" in content)) return undefined;
  await recallSecrets(env, events);
  const texts = contents.map((content) => ("text" in content ? env.vault.scrub(content.text) : null));
  const whole = env.vault.blank(plain(rest, "The case") as Json);
  for (const event of events) {
    const said = event.type === "request.answered" ? { note: event.note ?? null } : null;
    pseudonyms.study(env.vault.scrub([event.payload ?? null, said]));
  }
  const stored = pseudonyms.mask(texts).map((text, place) => (text === null ? (contents[place] as Content) : { text }));
  const renamed = new Map([...files.keys()].map((hash, place) => [hash, sha256(bytesOf(stored[place] as Content))]));
  const { id, ...body } = mapStrings(pseudonyms.mask(whole), (text) => renamed.get(text) ?? text) as unknown as Case;
  return { id, note, now, ...body, ...(stored.length > 0 ? { stored } : {}) };
}

/**
 * The runs of a task in which a person edited or rejected a call, or answered or rejected a request, oldest first, as
 * cases. They are masked as `exportRun` masks a run. It changes nothing.
 */
export async function* corrections(runtime: Runtime, query: CorrectionsQuery): AsyncGenerator<Correction> {
  checkKeys(query, ["task", "since", "hide", "unmaskedFiles"], "corrections");
  const { task, since, hide = [], unmaskedFiles = false } = query;
  checkName(task, "corrections: task");
  let unseen = [hide].flat();
  // No case goes out before every field to hide has been met, since a misspelt one would hide nothing.
  const held: Correction[] = [];
  for (let after: string | undefined, isLast = false; !isLast; ) {
    const page = await runtime.runs({ task, since, after, limit: PAGE });
    for (const run of page.filter(({ pruned }) => !pruned)) {
      const events = await runtime.events(run.id);
      const found = new CorrectedCase(run, events).case;
      if (!found) continue;
      const pseudonyms = new Pseudonyms(PERSONAL_KINDS, [hide].flat());
      const safe = await masked(runtime, found, events, pseudonyms, unmaskedFiles);
      held.push(safe ? { run: run.id, case: safe } : { run: run.id, skipped: "binary_file" });
      unseen = unseen.filter((field) => pseudonyms.unseen.includes(field));
      if (unseen.length === 0) yield* held.splice(0);
    }
    [after, isLast] = [page.at(-1)?.id, page.length < PAGE];
  }
  if (held.some((each) => "case" in each))
    throw misuse(`No corrected run of ${task} has text in a field named ${unseen.join(" or ")}.`);
  yield* held;
}
