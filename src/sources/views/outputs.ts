import { misuse, shown } from "../../runtime/definition.js";
import { inLanguage, isWording } from "../../runtime/wording.js";
import { valueAt } from "../value-at.js";
import { within } from "../within.js";
import { isFileName } from "./check.js";
import type { RunOutput } from "./declared.js";
import { MOST, type ShownOutput, type Subject } from "./shown.js";

const HOOK_MS = 5000;
const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

async function fromHook({ runtime, prepared, run, input, lang }: Subject): Promise<readonly RunOutput[]> {
  const list = () => prepared?.recipe.outputs?.({ runtime, run, input, lang }, prepared.setup);
  return [...((await within(HOOK_MS, `The outputs hook of "${run.task}"`, list)) ?? [])];
}

function fromViews({ prepared, run: { result }, input }: Subject): RunOutput[] {
  return (prepared?.recipe.views?.files ?? []).flatMap(({ name, label, text }) => {
    const value = valueAt({ input, result }, text) ?? "";
    return value === "" ? [] : [{ name, label, content: () => (typeof value === "string" ? value : asJson(value)) }];
  });
}

function toShown(output: RunOutput, { runtime, run, lang }: Subject): ShownOutput {
  const { name, label, hash, content } = output as RunOutput & { hash?: unknown; content?: unknown };
  if (!isFileName(name)) throw misuse(`An output of "${run.task}" needs a name with no folder, not ${shown(name)}.`);
  const named = { name, label: isWording(label) ? inLanguage(label, lang) : undefined };
  if (typeof hash === "string" && /^[0-9a-f]{64}$/.test(hash))
    return { ...named, hash, bytes: () => runtime.files.get(hash) };
  if (typeof content !== "function")
    throw misuse(`The output "${name}" needs the hash of one of the store's files, or a function as its content.`);
  const bytes = async (): Promise<Uint8Array | undefined> => {
    const made: unknown = await content();
    if (made === undefined || made instanceof Uint8Array) return made;
    if (typeof made === "string") return Buffer.from(made);
    throw misuse(`The content of the output "${name}" must be text or bytes.`);
  };
  return { ...named, bytes };
}

/** What can be downloaded from a run. All of it comes from the store, and none from an output folder. */
export async function outputsOf(subject: Subject): Promise<ShownOutput[]> {
  const { run, onFault } = subject;
  const own = await fromHook(subject).catch((error) => void onFault?.(error));
  const byName = new Map<string, ShownOutput>();
  for (const output of [...(own ?? []), ...fromViews(subject)].slice(0, MOST.outputs)) {
    try {
      const each = toShown(output, subject);
      if (!byName.has(each.name)) byName.set(each.name, each);
    } catch (error) {
      onFault?.(error);
    }
  }
  const result = {
    name: "result.json",
    label: { en: "Result, as data", zh: "结果数据" },
    content: () => asJson(run.result),
  };
  if (run.result !== null) byName.set(result.name, toShown(result, subject));
  return [...byName.values()];
}
