import { readFile, stat } from "node:fs/promises";
import { basename, dirname, extname, resolve } from "node:path";
import { ABSENT_MODEL } from "../harness/absent-model.js";
import { type Model, type ModelOptions, model } from "../harness/model.js";
import { codeOf, LoopwrightError, messageOf } from "../journal/errors.js";
import type { AnyTask, Task } from "../runtime/context.js";
import type { Language } from "../runtime/wording.js";
import { type Recipe, recipe } from "../sources/recipe.js";
import { decodeText } from "../sources/tables/decode.js";
import { type Contents, type Definition, Definitions } from "./definitions.js";
import type { Library, YamlSettings } from "./library.js";
import { both, Problems, say, suggestion } from "./problems.js";
import { File, type Spec } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import { isNothing, treeOf } from "./reading/tree.js";
import { placeOf, read, samePlace } from "./reading/walk.js";
import { loadModules } from "./tools/modules.js";
import { type Connect, serversOf } from "./tools/servers.js";
import { Variables } from "./variables.js";

export interface YamlOptions {
  /** The language of its errors. Default: `"en"`. */
  lang?: Language;
  /** Makes the models that the file names. Default: `model`. */
  modelNamed?: (name: string, options: ModelOptions) => Model;
  /** Lets models, addresses and keys be missing, for a file that is to be drawn and not run. */
  sketch?: boolean;
}

/** A recipe whose `task` gives the main task, with these models for the agents that name none. */
export interface YamlRecipe extends Omit<Recipe<unknown, string, YamlSettings>, "task"> {
  readonly task: (settings?: YamlSettings) => Task;
  /** What a chat with the main agent remembers facts for. */
  readonly memory?: "session" | "user";
}

/** Parts of the public entries, which this layer may not import. Each is loaded only for a file that needs it. */
export interface Outfitters {
  mcp(): Promise<Connect>;
  skills: Library["skills"];
}

type Written = Spec<typeof File>;

const MAX_FILE_BYTES = 1_000_000;
const SECTIONS = { tools: "tool", agents: "agent", loops: "loop", graphs: "graph" } as const;
const FREE = model(ABSENT_MODEL, { price: { input: 0, output: 0 } });
const NOTHING = say(
  'It defines nothing to run. A loop needs "maker" and "checkers"; "loopwright init" writes one.',
  "文件里没有可运行的内容。一个循环需要“maker”和“checkers”；“loopwright init”可以生成一个。",
);

async function textOf(file: string): Promise<string> {
  try {
    if ((await stat(file)).size > MAX_FILE_BYTES) throw new Error("It is over 1 MB.");
    return decodeText(await readFile(file)).replace(/\r\n?/g, "\n");
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "There is no such file." : messageOf(error);
    throw new LoopwrightError("INVALID_YAML", `${file}: ${cause}`);
  }
}

/** The loop, graph or agent whose keys stand at the top of the file. */
function topOf(written: Written): Definition | undefined {
  if ("maker" in written) return { kind: "loop", written, at: 0 };
  if ("nodes" in written) return { kind: "graph", written, at: 0 };
  if (!("instructions" in written)) return undefined;
  return { kind: "agent", written: samePlace(written, { ...written, tools: undefined }), hasAll: true, at: 0 };
}

function definitionsIn(written: Written, topName: string, { problems }: Source): Map<string, Definition> {
  const definitions = new Map<string, Definition>();
  for (const [section, kind] of Object.entries(SECTIONS)) {
    const entries = written[section as keyof typeof SECTIONS] ?? {};
    for (const [name, each] of Object.entries(entries)) {
      const [at, earlier] = [placeOf(entries, name), definitions.get(name)];
      if (earlier) {
        const place = problems.place(earlier.at);
        problems.add(at, say(`The name "${name}" is taken, at ${place}.`, `“${name}”这个名字已经用过，在 ${place}。`));
      } else definitions.set(name, { kind, written: each, at } as Definition);
    }
  }
  const top = topOf(written);
  if (top && definitions.has(topName)) {
    const en = `"${topName}" is also the name of the whole file. Rename this, or give the file another "name".`;
    problems.add(
      definitions.get(topName)?.at ?? 0,
      say(en, `“${topName}”也是整个文件的名字。请改名，或者给文件另写一个“name”。`),
    );
  } else if (top) definitions.set(topName, top);
  return definitions;
}

function mainOf(written: Written, { definitions, source }: Contents, used: ReadonlySet<string>): string | undefined {
  const names = [...definitions.keys()];
  const main = "main" in written ? written.main : undefined;
  if (main) {
    if (definitions.has(main.text)) return main.text;
    const cause = say(`Nothing is named "${main.text}".`, `没有名为“${main.text}”的定义。`);
    return source.problems.add(main.at, both(cause, suggestion(main.text, names)));
  }
  const unused = names.filter((name) => !used.has(name));
  const larger = unused.filter((name) => definitions.get(name)?.kind !== "tool");
  const candidates = larger.length > 0 ? larger : unused;
  if (candidates.length === 1 || source.problems.count > 0) return candidates[0];
  const which = say('Say which one to run, with "main: <name>".', "请用“main: 名字”指明要运行哪一个。");
  return source.problems.add(0, names.length === 0 ? NOTHING : both(which, suggestion("", candidates)));
}

async function contentsOf(written: Written, name: string, source: Source, outfitters: Outfitters): Promise<Contents> {
  const { mcpServers } = written;
  const tools = Object.values(written.tools ?? {}).filter((each) => each !== undefined);
  return {
    source,
    definitions: definitionsIn(written, name, source),
    modules: await loadModules(tools, source),
    servers: mcpServers
      ? serversOf(mcpServers, placeOf(written, "mcpServers"), await outfitters.mcp(), source)
      : new Map(),
    model: written.model,
    modelAt: placeOf(written, "model"),
    skills: outfitters.skills,
  };
}

/** Reads and checks a whole file, and throws one `INVALID_YAML` error with all that is wrong. */
export async function loadFile(file: string, options: YamlOptions, outfitters: Outfitters): Promise<YamlRecipe> {
  const { lang = "en", modelNamed = model, sketch = false } = options;
  const problems = new Problems(file, await textOf(file), lang);
  const variables = new Variables(problems, sketch);
  const source = { problems, variables, folder: dirname(resolve(file)) };
  const tree = treeOf(problems);
  const written = isNothing(tree) ? problems.add(0, NOTHING) : read(File, tree, source, basename(file));
  if (!written) return problems.throwIfAny() as never;
  const topName = written.name ?? basename(file, extname(file));
  const contents = await contentsOf(written, topName, source, outfitters);
  // Everything is made once with a stand-in for the model, so that what the main task does not use is checked too.
  const trial = new Definitions(contents, { model: FREE, modelNamed });
  for (const name of contents.definitions.keys()) trial.named(name);
  const main = (topOf(written) ? topName : mainOf(written, contents, trial.used)) as string;
  problems.throwIfAny();
  const definition = contents.definitions.get(main);
  // Permissions and effects' keys go by a tool's own name.
  const name = definition?.kind === "tool" ? trial.named(main).name : (written.name ?? main);
  const task = (settings: YamlSettings = {}): Task => {
    const { model, checkerModel, maxRounds }: YamlSettings = sketch
      ? { ...settings, model: settings.model ?? FREE }
      : settings;
    const fresh = { ...source, problems: new Problems(file, problems.text, lang) };
    const made: AnyTask = new Definitions(
      { ...contents, source: fresh },
      { model, checkerModel, maxRounds, modelNamed },
    ).named(main);
    fresh.problems.throwIfAny();
    return { ...made, name } as Task;
  };
  const description = written.description ?? definition?.written?.description;
  const memory = definition?.kind === "agent" ? definition.written?.memory : undefined;
  return {
    ...recipe<unknown, string, YamlSettings>({
      name,
      description,
      task,
      views: written.views,
      secrets: { env: variables.secretNames },
    }),
    task,
    memory,
  };
}
