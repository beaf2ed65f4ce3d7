import { PERSONAL_KINDS } from "../../harness/personal.js";
import { codeOf, LoopwrightError } from "../../journal/errors.js";
import type { JournalEvent } from "../../journal/events.js";
import { loopOf } from "../../journal/forks.js";
import { canonical, type Json, type JsonObject, mapStrings } from "../../journal/json.js";
import { hasReferences } from "../../journal/secrets.js";
import type { Store } from "../../journal/store.js";
import { checkKeys, misuse } from "../../runtime/definition.js";
import { ENVIRONMENT, type Environment } from "../../runtime/environment.js";
import type { Runtime } from "../../runtime/runtime.js";
import { settingsLog, WITHHELD_URL } from "../../sources/settings-log.js";
import { type Recording, writeRunFile } from "./file.js";
import { Pseudonyms } from "./pseudonyms.js";

export interface ExportOptions {
  /** Leaves phones, ids, cards and e-mail addresses as they are. Secrets are never exported. Default: false. */
  keepPersonal?: boolean;
  /** More fields whose values are masked wherever they appear, such as `customer`. */
  hide?: readonly string[];
}

const HASH = /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/g;
/** The fields of an event that hold users' values, in which a field's name can mark a secret. */
const VALUES = ["payload", "edited", "draft", "drafts", "inherits", "signals"];
/** Those that the runtime alone fills. Every other is masked, so one that is added later is too. */
const OWN = ["type", "kind", "status", "request", "hash", "key", "cell", "briefing", "likeness", "checkpoint", "spent"];
/** Who decided, and what they wrote. `hide` may name these too. */
const PEOPLES = ["by", "note"];
/** A larger blob is a document or a corpus, unless an agent's equipment is made of it. */
const MAX_BLOB_BYTES = 256 * 1024;

/** A run's whole journal. */
export async function wholeJournal(runtime: Runtime, id: string, action: string): Promise<JournalEvent[]> {
  const events = await runtime.events(id);
  if (!events.some(({ type }) => type === "run.pruned")) return events;
  throw new LoopwrightError("RUN_PRUNED", `The history of run ${id} was pruned, so it cannot be ${action}.`);
}

function asJson(bytes: Uint8Array): Json | undefined {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) as Json;
  } catch {
    return undefined;
  }
}

/** Only JSON can be masked. An input file also holds other people's rows, and a checkpoint a whole repository. */
async function blobsOf(store: Store, events: readonly JournalEvent[]): Promise<JsonObject> {
  const [named, needed] = [new Set<string>(), new Set<string>()];
  for (const event of events) {
    const ended = event.type === "step.ended" ? event : undefined;
    const isEquipment = ended?.kind === "model" || (ended?.kind === "step" && ended.source !== undefined);
    for (const [hash] of JSON.stringify([event.payload, ended?.briefing]).matchAll(HASH)) {
      named.add(hash);
      if (isEquipment) needed.add(hash);
    }
  }
  for (const event of events) {
    if ("origin" in event) named.delete(event.origin?.blob ?? "");
    if ("checkpoint" in event) named.delete(event.checkpoint ?? "");
  }
  const blobs: JsonObject = {};
  for (const hash of named) {
    const bytes = await store.blob(hash);
    const value = bytes && (needed.has(hash) || bytes.length <= MAX_BLOB_BYTES) ? asJson(bytes) : undefined;
    if (value !== undefined) blobs[hash] = value;
  }
  return blobs;
}

/** No address is exported: a webhook's path is its key. */
function withoutAddresses<Value>(value: Value): Value {
  return mapStrings(value as Json, (text) => (text.includes("://") ? WITHHELD_URL : text)) as Value;
}

async function settingsOf(runtime: Runtime, task: string, events: JournalEvent[]): Promise<Recording["settings"]> {
  const settingsAt = await settingsLog(runtime, task);
  const found: Recording["settings"] = [];
  for (const { seq: from, at } of events.filter(({ type }) => type === "run.resumed")) {
    const kept = settingsAt(at);
    const settings = kept && withoutAddresses({ ...kept, loop: undefined });
    if (settings && JSON.stringify(settings) !== JSON.stringify(found.at(-1)?.settings)) found.push({ from, settings });
  }
  return found;
}

/** A copy with all of its data changed. */
function mapped(recording: Recording, change: (value: Json, field?: string) => Json): Recording {
  const { run, settings, events, blobs } = recording;
  const inEvent = (event: JournalEvent): JournalEvent =>
    Object.fromEntries(
      Object.entries(event).map(([key, value]) => [
        key,
        value === undefined || OWN.includes(key) || (typeof value === "number" && key !== "payload")
          ? value
          : change(value as Json, key),
      ]),
    ) as JournalEvent;
  return {
    ...recording,
    run: change(run) as string,
    settings: settings.map(({ from, settings: each }) => ({
      from,
      settings: { ...each, options: change(each.options) as typeof each.options },
    })),
    events: events.map(inEvent),
    blobs: Object.fromEntries(Object.entries(blobs).map(([hash, value]) => [hash, change(value)])),
  };
}

/**
 * The journal holds references. With this the vault also catches a secret of these events that came in text before it
 * was known.
 */
export async function recallSecrets({ vault }: Environment, events: readonly JournalEvent[]): Promise<void> {
  for (const { payload } of events) {
    await vault.reveal(hasReferences(payload) ? payload : undefined).catch((error) => {
      // With no key, a secret cannot be searched for. Its reference is all that the file holds.
      if (!/^SECRET_/.test(codeOf(error) ?? "")) throw error;
    });
  }
}

async function withoutSecrets(env: Environment, recording: Recording): Promise<Recording> {
  const { vault } = env;
  await recallSecrets(env, recording.events);
  return mapped(recording, (value, field = "payload") =>
    VALUES.includes(field) ? vault.blank(value) : vault.scrub(value),
  );
}

/** A digest of masked data would let a guess at it be tested, and would no longer match. */
function withoutDigests(event: JournalEvent, keeps: { exact: boolean; rough: boolean }): JournalEvent {
  if (event.type === "attempt.started") return { ...event, key: event.key && "masked", cell: undefined };
  if (event.type === "attempt.late") return { ...event, key: "masked" };
  if (event.type === "step.started") return { ...event, hash: undefined };
  if ("fork" in event && event.fork) {
    const fork = { ...event.fork, model: undefined, checkerModel: undefined, made: undefined, sent: undefined };
    return { ...event, fork };
  }
  if (event.type !== "step.ended") return event;
  const { exact, rough } = event.likeness ?? {};
  const likeness = event.likeness && keeps.rough ? { exact: keeps.exact ? exact : undefined, rough } : undefined;
  const isRuling = event.kind === "verdict" && event.status === "done" && !keeps.exact;
  const payload = isRuling ? { ...(event.payload as JsonObject), work: "" } : event.payload;
  return { ...event, hash: undefined, likeness, payload };
}

function masked(recording: Recording, { keepPersonal, hide = [] }: ExportOptions): [Recording, Pseudonyms] {
  const pseudonyms = new Pseudonyms(keepPersonal ? [] : PERSONAL_KINDS, hide);
  mapped(recording, (value, field = "") => {
    pseudonyms.study(PEOPLES.includes(field) ? { [field]: value } : value);
    return null;
  });
  const { unseen } = pseudonyms;
  if (unseen.length > 0) throw misuse(`Run ${recording.run} has no text in a field named ${unseen.join(" or ")}.`);
  return [mapped(recording, (value) => pseudonyms.mask(value)), pseudonyms];
}

/** Gives a run as the text of one masked file, for `replay`. It changes nothing in the store. */
export async function exportRun(runtime: Runtime, id: string, options: ExportOptions = {}): Promise<string> {
  checkKeys(options, ["keepPersonal", "hide"], "exportRun");
  if (options.hide !== undefined && !Array.isArray(options.hide)) throw misuse("exportRun: hide must be a list.");
  const env = runtime[ENVIRONMENT];
  const events = await wholeJournal(runtime, id, "exported");
  const task = loopOf((events[0] as JournalEvent & { task: string }).task);
  const [settings, blobs] = [await settingsOf(runtime, task, events), await blobsOf(env.store, events)];
  const [environment, permissions] = [settings[0]?.settings.environment ?? env.environment, env.permissions];
  const stored: Recording = { run: id, task, environment, permissions, settings, pseudonyms: [], events, blobs };
  const safe = await withoutSecrets(env, stored);
  const [recording, pseudonyms] = masked(safe, options);
  const payloadsOf = (each: Recording): string => canonical(each.events.map(({ payload }) => payload ?? null));
  const rough = !pseudonyms.hasNames && payloadsOf(safe) === payloadsOf(stored);
  const exact = rough && pseudonyms.all.length === 0 && !hasReferences([events, blobs] as Json);
  const published = recording.events.map((event) => withoutDigests(event, { exact, rough }));
  return writeRunFile({ ...recording, pseudonyms: pseudonyms.all, events: published });
}
