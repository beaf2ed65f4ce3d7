import { randomBytes } from "node:crypto";
import { attempt } from "../documents/decode.js";
import { Disguise, PERSONAL_KINDS } from "../harness/personal.js";
import { isObject, type Json, mapStrings, plain, sha256 } from "../journal/json.js";
import { checkKeys, checkName } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import { bytesOf, type Case, type Content } from "./case.js";
import { CorrectedCase } from "./corrected-case.js";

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
/** A shorter value is masked where it stands alone. Inside other text it would mangle innocent words. */
const LEAST_SEARCHED = 2;

/** Gives one value the same placeholder all through an export, so that inputs, answers and expectations still agree. */
class Mask {
  readonly #salt = randomBytes(16).toString("hex");
  readonly #disguise = new Disguise(PERSONAL_KINDS, this.#salt);
  readonly #fields: readonly string[];

  constructor(fields: readonly string[]) {
    this.#fields = fields;
  }

  /** The mask for one case, which knows what its hidden fields hold. */
  for(whole: Json): (value: Json) => Json {
    const found = new Set<string>();
    const collect = (value: Json, isHidden: boolean): void => {
      if (typeof value === "string" && isHidden && value !== "") found.add(value);
      else if (Array.isArray(value)) for (const item of value) collect(item, isHidden);
      else if (isObject(value))
        for (const [key, inner] of Object.entries(value)) collect(inner, isHidden || this.#fields.includes(key));
    };
    collect(whole, false);
    const alias = (real: string): string =>
      `<HIDDEN_${sha256(this.#salt + real)
        .slice(0, 8)
        .replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)] as string)}>`;
    const searched = [...found].filter(({ length }) => length >= LEAST_SEARCHED).sort((a, b) => b.length - a.length);
    const pattern = new RegExp(
      searched
        .map((real) => real.replace(/[^\p{L}\p{N}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`))
        .join("|") || "(?!)",
      "gu",
    );
    const hide = (text: string): string => (found.has(text) ? alias(text) : text.replace(pattern, alias));
    // An address stays one, or a schema that wants an address would refuse the case.
    const mend = (text: string): string => text.replace(/<EMAIL_([a-p]{8})>/g, "$1@example.com");
    return (value) => mapStrings(this.#disguise.hideIn(mapStrings(value, hide)), mend);
  }
}

async function filesNamedIn(runtime: Runtime, value: Json): Promise<Map<string, Uint8Array>> {
  const hashes = new Set<string>();
  for (const [hash] of JSON.stringify(value).matchAll(HASH)) hashes.add(hash);
  const found = await Promise.all([...hashes].map(async (hash) => [hash, await runtime.files.get(hash)] as const));
  return new Map(found.flatMap(([hash, bytes]) => (bytes ? [[hash, bytes] as const] : [])));
}

async function masked(runtime: Runtime, found: Case, mask: Mask, unmaskedFiles: boolean): Promise<Case | undefined> {
  const { now, note, ...rest } = found;
  const whole = plain(rest, "The case") as Json;
  const hide = mask.for(whole);
  const stored: Content[] = [];
  const renamed = new Map<string, string>();
  for (const [hash, bytes] of await filesNamedIn(runtime, plain([found.input, found.script], "The case") as Json)) {
    const text = attempt("utf-8", bytes);
    const isText = text !== undefined && !text.includes("\0") && !text.startsWith("%PDF");
    if (!isText && !unmaskedFiles) return undefined;
    const content = isText ? { text: hide(text) as string } : { base64: Buffer.from(bytes).toString("base64") };
    stored.push(content);
    renamed.set(hash, sha256(bytesOf(content)));
  }
  // A hash may hold digits that look like a phone's, so each is set aside while the rest is masked.
  const hashes = [...renamed.keys()];
  const marked = mapStrings(whole, (text) => (renamed.has(text) ? `\0${"#".repeat(hashes.indexOf(text))}` : text));
  const safe = mapStrings(
    hide(marked),
    (text) => (/^\0#*$/.test(text) && renamed.get(hashes[text.length - 1] ?? "")) || text,
  );
  const { id, ...body } = safe as unknown as Case;
  return { id, note, now, ...body, ...(stored.length > 0 ? { stored } : {}) };
}

/**
 * The runs of a task in which a person edited or rejected a call, or answered or rejected a request, oldest first, as
 * cases. Secrets stay references, and phones, ids, cards and e-mail addresses become placeholders. It changes nothing.
 */
export async function* corrections(runtime: Runtime, query: CorrectionsQuery): AsyncGenerator<Correction> {
  checkKeys(query, ["task", "since", "hide", "unmaskedFiles"], "corrections");
  const { task, since, hide = [], unmaskedFiles = false } = query;
  checkName(task, "corrections: task");
  const mask = new Mask([hide].flat());
  for (let after: string | undefined; ; ) {
    const page = await runtime.runs({ task, since, after, limit: PAGE });
    for (const run of page.filter(({ pruned }) => !pruned)) {
      const found = new CorrectedCase(run, await runtime.events(run.id)).case;
      if (!found) continue;
      const safe = await masked(runtime, found, mask, unmaskedFiles);
      yield safe ? { run: run.id, case: safe } : { run: run.id, skipped: "binary_file" };
    }
    if (page.length < PAGE) return;
    after = page.at(-1)?.id;
  }
}
