import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { mayHoldKey } from "../harness/model-terms.js";
import { shownStore } from "../journal/address.js";
import type { Runtime } from "../runtime/runtime.js";
import { DOOR_VALUES } from "../runtime/storage.js";
import type { Request } from "../runtime/views.js";
import { inLanguage, isWording, type Language } from "../runtime/wording.js";
import { type Config, DEFAULT_STORE } from "./config.js";
import { choicesOf, fieldsOf } from "./fields.js";
import { dashed, type FlagName } from "./flags.js";
import { quoted } from "./terminal.js";

/** The flags that a later command needs in order to carry on the same work. A URL may hold a key, and is left out if so. */
const LASTING: readonly FlagName[] = [
  "out",
  "model",
  "checkerModel",
  "fallbackModel",
  "modelUrl",
  "mask",
  "env",
  "maxRounds",
];
const keyOf = (task: string): string => `command/${task}`;

/** Under npm the command may not be on the path. `npx loopwright`, pasted in another folder, would ask the registry for it. */
function programName(): string {
  const started = process.argv[1] ?? "";
  if (!started.endsWith(".js") && !process.env.npm_execpath) return "loopwright";
  const script = started.endsWith(".js") ? started : fileURLToPath(new URL("main.js", import.meta.url));
  const near = relative(process.cwd(), script);
  return `node ${quoted(near.length < script.length ? near : script)}`;
}

/** A command that can be copied as it stands: started as this one was, and on the same store. A password is left to `PGPASSWORD`. */
export function command(config: Config, ...words: string[]): string {
  const store =
    config.given.store && config.store !== DEFAULT_STORE ? ["--store", quoted(shownStore(config.store))] : [];
  const blobs = config.given.blobs ? ["--blobs", quoted(String(config.given.blobs))] : [];
  return [programName(), ...words, ...store, ...blobs].join(" ");
}

/** These words of a command, with the flags that it needs in order to carry on the same work. */
export function carriedOn(words: readonly string[], { given }: Config): string {
  const lasting = LASTING.flatMap((name) =>
    given[name] ? [`--${dashed(name)}`, ...(given[name] === true ? [] : [String(given[name])])] : [],
  );
  return [...words, ...lasting].map((word) => (mayHoldKey(word) ? "URL" : quoted(word))).join(" ");
}

/** Keeps how a loop was last run, so that a command which only answers can say how to go on. */
export async function rememberCommand(
  runtime: Runtime,
  tasks: readonly string[],
  words: readonly string[],
  config: Config,
): Promise<void> {
  const value = carriedOn(words, config);
  for (const key of tasks.map(keyOf)) {
    const known = await runtime[DOOR_VALUES].get<string>(key);
    if (known.value !== value) await runtime[DOOR_VALUES].commit([{ key, value, version: known.version }]);
  }
}

export async function commandToGoOn(runtime: Runtime, run: string, config: Config): Promise<string> {
  const task = (await runtime.get(run))?.task ?? "";
  return command(
    config,
    (await runtime[DOOR_VALUES].get<string>(keyOf(task))).value ?? `run <the file that defines ${task}>`,
  );
}

const LISTED_FIELDS = 5;
const GRANTS: Readonly<Record<string, string>> = { turns: "10", tokens: "50000", usd: "1", time: "5m", deadline: "1d" };

/** Which field answers which question, where a request asks several things. */
export function fieldsAsked(request: Request, lang: Language): string[] {
  const asked = fieldsOf(request).flatMap(({ name, schema: { titles } }) =>
    isWording(titles) && !name.includes(".") ? [`${name}: ${inLanguage(titles, lang)}`] : [],
  );
  return asked.length > 1 ? asked.slice(0, LISTED_FIELDS) : [];
}

/** The command that answers a request. */
export function commandToAnswer(request: Request, config: Config): string {
  const { id, kind, needs, schema, retry, run } = request;
  if (kind === "approval") return `${command(config, "approve", id)}   (${config.words.or} reject)`;
  if (needs) return command(config, "answer", id, "--grant", `${needs}=${GRANTS[needs]}`);
  if (!schema) {
    const onlyRetry =
      retry &&
      ["changed_code", "crashing", "daily_spend", "model_unavailable", "server_unavailable"].includes(request.reason);
    return onlyRetry ? command(config, "retry", quoted(run)) : command(config, "answer", id, "--note", "'…'");
  }
  if (schema.type !== "object")
    return command(config, "answer", id, "--set", `value=<${choicesOf({ name: "", required: true, schema })}>`);
  const fields = fieldsOf(request);
  const shown = fields.filter(({ required }, index) => required || index < LISTED_FIELDS);
  const sets = shown.map((field) => {
    const set = `--set ${quoted(field.name)}=<${choicesOf(field, config.lang)}>`;
    return field.required ? set : `[${set}]`;
  });
  return command(config, "answer", id, ...sets, ...(shown.length < fields.length ? ["[…]"] : []));
}
