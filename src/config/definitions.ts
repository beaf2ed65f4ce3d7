import { type Equipment, SUPPLIES } from "../harness/equipment.js";
import { codeOf, messageOf } from "../journal/errors.js";
import type { AnyTask } from "../runtime/context.js";
import { task } from "../runtime/task.js";
import { agentOf } from "./agents.js";
import { graphOf, placeInGraph } from "./graphs.js";
import type { Library, Role, Setting } from "./library.js";
import { loopOf } from "./loops.js";
import { both, say, suggestion } from "./problems.js";
import type { Agent, Graph, Loop, Spec, Tool } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import type { Scalar } from "./reading/tree.js";
import { isFlawed, placeOf } from "./reading/walk.js";
import type { Servers } from "./tools/servers.js";
import { toolOf } from "./tools/tool.js";

/** One that could not be read has only its name. */
export type Definition = { at: number } & (
  | { kind: "tool"; written?: Spec<typeof Tool> }
  | { kind: "agent"; written?: Spec<typeof Agent>; hasAll?: boolean }
  | { kind: "loop"; written?: Spec<typeof Loop> }
  | { kind: "graph"; written?: Spec<typeof Graph> }
);

/** A file, read. */
export interface Contents extends Pick<Library, "source" | "modules" | "model" | "modelAt" | "skills"> {
  definitions: ReadonlyMap<string, Definition>;
  servers: ReadonlyMap<string, Servers | undefined>;
}

const MAX_NESTING = 64;
/** Stands where a problem was noted, so that the rest can be checked. It never runs. */
const FAULTY = task({ name: "faulty", run: () => null });
const READS = say(
  'If the tool changes nothing, give it "effect: read".',
  "如果这个工具不改变任何东西，请给它写上“effect: read”。",
);

/** Makes the tasks of a file, each once for each role, as they are asked for. */
export class Definitions implements Library {
  readonly source: Source;
  readonly modules: Library["modules"];
  readonly model: Library["model"];
  readonly modelAt: number;
  readonly skills: Library["skills"];
  readonly setting: Setting;
  /** The names that some definition has asked for. */
  readonly used = new Set<string>();
  readonly #contents: Contents;
  readonly #made = new Map<string, AnyTask>();
  readonly #open: string[] = [];
  #standIns = 0;

  constructor(contents: Contents, setting: Setting) {
    this.source = contents.source;
    this.modules = contents.modules;
    this.model = contents.model;
    this.modelAt = contents.modelAt;
    this.skills = contents.skills;
    this.setting = setting;
    this.#contents = contents;
  }

  has(name: string): boolean {
    return this.#contents.definitions.has(name) || this.#serverOf(name) !== undefined;
  }

  #standIn(): AnyTask {
    this.#standIns++;
    return FAULTY;
  }

  #serverOf(name: string): string | undefined {
    return [...this.#contents.servers.keys()].find((server) => name.startsWith(`${server}__`));
  }

  define(written: object, prepare: () => () => AnyTask, locate?: (message: string) => number | undefined): AnyTask {
    const { problems } = this.source;
    const before = problems.count + this.#standIns;
    const make = prepare();
    // What the library would say of a definition with a part missing is not worth reading.
    if (isFlawed(written) || problems.count + this.#standIns > before) return this.#standIn();
    try {
      return make();
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      const message = messageOf(error);
      problems.add(
        locate?.(message) ?? placeOf(written),
        both(message, /outside effect\. Effects/.test(message) ? READS : ""),
      );
      return this.#standIn();
    }
  }

  #make(name: string, definition: Definition, role: Role): AnyTask {
    const { kind, written } = definition;
    if (!written) return FAULTY;
    const keyIn = (message: string): number | undefined => {
      const key = message
        .replace(/"[^"]*"/g, "")
        .match(/\w+/g)
        ?.find((word) => Object.hasOwn(written, word));
      return key === undefined ? definition.at : placeOf(written, key);
    };
    if (kind === "tool") return this.define(written, () => toolOf(name, written, this), keyIn);
    if (kind === "agent")
      return this.define(written, () => agentOf(name, written, role, this, definition.hasAll), keyIn);
    if (kind === "loop") return this.define(written, () => loopOf(name, written, role, this), keyIn);
    return this.define(
      written,
      () => graphOf(name, written, role, this),
      (message) => placeInGraph(message, written) ?? definition.at,
    );
  }

  /** A task by a name that the file defines. */
  named(name: string, role: Role = "maker"): AnyTask {
    const definition = this.#contents.definitions.get(name) as Definition;
    const key = `${definition.kind === "tool" ? "" : role} ${name}`;
    if (!this.#made.has(key)) {
      this.#open.push(name);
      this.#made.set(key, this.#make(name, definition, role));
      this.#open.pop();
    }
    const made = this.#made.get(key) as AnyTask;
    return made === FAULTY ? this.#standIn() : made;
  }

  task({ text: name, at }: Scalar, role: Role): AnyTask {
    const { definitions, servers } = this.#contents;
    const { problems } = this.source;
    const server = definitions.has(name) ? undefined : this.#serverOf(name);
    this.used.add(name);
    if (server !== undefined)
      return this.#fromServer(server, at, (all) => all.tool(server, name.slice(server.length + 2))) ?? this.#standIn();
    if (this.#open.includes(name) || this.#open.length > MAX_NESTING) {
      const chain = [...this.#open.slice(Math.max(0, this.#open.indexOf(name))), name].join(" → ");
      const en = `A task cannot be a part of itself, or be nested over ${MAX_NESTING} deep: ${chain}.`;
      problems.add(at, say(en, `任务不能包含它自己，嵌套也不能超过 ${MAX_NESTING} 层：${chain}。`));
    } else if (definitions.has(name)) return this.named(name, role);
    else {
      const cause = say(
        `No tool, agent, loop or graph is named "${name}".`,
        `没有名为“${name}”的工具、智能体、循环或图。`,
      );
      const [prefix = ""] = name.split(/[./:]/);
      const ofServer = servers.has(prefix) ? `${prefix}__${name.slice(prefix.length + 1) || "<tool>"}` : undefined;
      const known = [...definitions.keys()].filter((each) => !this.#open.includes(each));
      const several = say('Several names are written "[a, b]".', "多个名字请写成“[a, b]”。");
      problems.add(at, both(cause, /[,，、]/.test(name) ? several : suggestion(name, known, ofServer)));
    }
    return this.#standIn();
  }

  #fromServer<Part>(server: string, at: number, pick: (servers: Servers) => Part): Part | undefined {
    const all = this.#contents.servers.get(server);
    try {
      if (!all) throw new Error(`The MCP server "${server}" is disabled, or cannot be read.`);
      return pick(all);
    } catch (error) {
      return this.source.problems.add(at, messageOf(error));
    }
  }

  /** A model can give a tool only the arguments that it is told of. */
  #offered(name: string): void {
    const { kind, written, at = 0 } = this.#contents.definitions.get(name) ?? {};
    if (kind !== "tool" || !written || written.input || !/\{\{[^}]*\binput\b/.test(JSON.stringify(written))) return;
    const en = `An agent may call "${name}", so it needs "input": the fields that the model is to give.`;
    this.source.problems.add(at, say(en, `智能体会调用“${name}”，所以它需要“input”，写明模型要提供哪些字段。`));
  }

  equipment(names: readonly Scalar[] | undefined, role: Role): (AnyTask | Equipment<"mcp">)[] {
    const { definitions, servers } = this.#contents;
    if (!names) {
      const others = [...definitions.keys()].filter((name) => !this.#open.includes(name));
      for (const name of others) this.#offered(name);
      return [
        ...others.map((name) => this.named(name, role)),
        ...new Set([...servers.values()].flatMap((each) => each ?? [])),
      ];
    }
    return names.flatMap((name): (AnyTask | Equipment<"mcp">)[] => {
      const { text, at } = name;
      this.#offered(text);
      const server = servers.has(text) ? text : this.#serverOf(text);
      if (server === undefined || definitions.has(text)) return [this.task(name, role)];
      const pick = (all: Servers): Equipment<"mcp"> =>
        server === text
          ? { kind: "mcp", [SUPPLIES]: all[SUPPLIES].filter(({ key }) => key === `mcp ${text}`) }
          : all.only(text);
      const some = servers.get(server) && this.#fromServer(server, at, pick);
      return some ? [some] : [];
    });
  }
}
