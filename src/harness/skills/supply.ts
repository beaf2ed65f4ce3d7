import { isObject } from "../../journal/json.js";
import type { Frame } from "../../runtime/frame.js";
import { whyNotAllowed, whyOutOfScope } from "../../runtime/permissions.js";
import { clip } from "../conversation.js";
import { type Archive, type Diagnosis, type Gear, type Occasion, type Supply, warnOnce } from "../equipment.js";
import { type Catalog, type Loaded, readCatalog, type Source } from "./catalog.js";
import { inUse, usableIn } from "./choice.js";
import { examineSkills } from "./examine.js";
import { filesIn, isManifest } from "./folder.js";
import { READ_SKILL, RUN_SCRIPT, readTool, type Script, scriptTool } from "./tools.js";
import { type BrokenSkill, whySetAside } from "./trouble.js";

/** What a run saw of its skills. `text` and `offered` are hashes in the archive. */
interface Seen {
  using: { name: string; text: string; code?: string }[];
  offered: string;
  setAside?: Pick<BrokenSkill, "name" | "phase" | "cause">[];
}

interface Offer {
  name: string;
  description: string;
}

interface Text {
  name: string;
  body: string;
  files: string[];
  scripts: Script[];
}

const MAX_DESCRIPTION = 4000;
const MAX_LISTED = 100;

function mayRead(frame: Frame, skill: string): boolean {
  const refusal = whyNotAllowed(frame, { name: READ_SKILL, effect: "read" });
  return !refusal && !whyOutOfScope(frame, READ_SKILL, () => ({ skill }));
}

function textOf({ name, body, path, trusted, readOnlyScripts }: Loaded, frame: Frame): Text {
  const all = filesIn(path).filter((file) => !isManifest(file));
  const isScript = (file: string): boolean => file.startsWith("scripts/");
  // What lies beside SKILL.md and is not mentioned in it, such as a licence or its code, is not meant for a model.
  const isMeant = (file: string): boolean => file.includes("/") || body.toLowerCase().includes(file.toLowerCase());
  return {
    name,
    body,
    files: mayRead(frame, name) ? all.filter(isMeant).slice(0, MAX_LISTED) : [],
    scripts: (trusted ? all.filter(isScript) : [])
      .slice(0, MAX_LISTED)
      .map((script) => ({ skill: name, script, readOnly: readOnlyScripts.includes(script) })),
  };
}

function section({ name, body, files, scripts }: Text): string {
  return [
    `<skill name=${JSON.stringify(name)}>\n${body}`,
    files.length > 0 && `Its files, for ${READ_SKILL}: ${files.join(", ")}`,
    scripts.length > 0 && `Run its scripts with ${RUN_SCRIPT}.`,
  ]
    .filter(Boolean)
    .join("\n\n")
    .concat("\n</skill>");
}

function listing(offers: readonly Offer[]): string[] {
  const lines = offers.map(({ name, description }) => `- ${name}: ${description}`);
  const lead = `When one of these skills fits the work, first call ${READ_SKILL} with its name:`;
  return lines.length > 0 ? [[lead, ...lines].join("\n")] : [];
}

/** Folders of skills, as an agent draws on them. */
export class SkillSupply implements Supply<Seen> {
  readonly key = "skills";
  readonly #source: Source;
  readonly #use: "all" | readonly string[];

  constructor(source: Source, use: "all" | readonly string[]) {
    this.#source = source;
    this.#use = use;
  }

  /** The skills on disk. One that `use` names, or a folder that should have some, counts as broken if it is not there. */
  async catalog(): Promise<Catalog> {
    const { skills, setAside } = await readCatalog(this.#source);
    const { folders } = this.#source;
    const all = [...skills, ...setAside];
    const missing = (name: string, cause: string): void =>
      void setAside.push({ name, description: "", path: folders.join(", "), phase: "discover", cause });
    if (this.#use !== "all") {
      for (const name of this.#use.filter((each) => !all.some((skill) => skill.name === each)))
        missing(name, `It is in use, but no skill has that name. There are: ${skills.map((s) => s.name).join(", ")}.`);
    } else if (all.length === 0 && folders.length > 0) missing("SKILL.md", "There is none in that folder or under it.");
    return { skills, setAside };
  }

  async look({ step: { frame }, archive, earlier, goal, toolbox, calls }: Occasion<Seen>): Promise<Seen> {
    const { skills, setAside } = usableIn(await this.catalog(), frame, toolbox);
    const named = new Set(this.#use === "all" ? skills.map(({ name }) => name) : this.#use);
    for (const { name } of earlier?.using ?? []) named.add(name);
    for (const { tool, status, input } of calls)
      if (tool === READ_SKILL && status === "success" && isObject(input)) named.add(String(input.skill));
    const using: Seen["using"] = [];
    for (const skill of inUse(skills, named, goal)) {
      if (skill.withheld) warnOnce(`The skill at ${skill.path}: ${skill.withheld}`);
      using.push({ name: skill.name, text: await archive.keep(textOf(skill, frame)), code: skill.code?.hash });
    }
    const offers = skills
      .filter(({ name, hidden }) => !hidden && mayRead(frame, name))
      .map(({ name, description }): Offer => ({ name, description: clip(description, MAX_DESCRIPTION) }));
    for (const each of setAside) warnOnce(`The skill ${each.name} at ${each.path}: ${whySetAside(each)}`);
    const reported = setAside.slice(0, 20).map(({ name, phase, cause }) => ({ name, phase, cause: clip(cause, 300) }));
    return { using, offered: await archive.keep(offers), setAside: reported.length > 0 ? reported : undefined };
  }

  /** The text is the journal's. Code is what is on disk now, as it is for any tool after a deploy. */
  async unpack({ using, offered }: Seen, archive: Archive): Promise<Gear> {
    const texts = await Promise.all(using.map(({ text }) => archive.fetch<Text>(text)));
    const offers = (await archive.fetch<Offer[]>(offered)).filter(({ name }) => !texts.some((t) => t.name === name));
    const withCode = using.filter(({ code }) => code).map(({ name }) => name);
    const present = withCode.length > 0 ? (await readCatalog(this.#source)).skills : [];
    const coded = present.filter(({ name }) => withCode.includes(name));
    const scripts = texts.flatMap((text) => text.scripts);
    const names = [...texts, ...offers].map(({ name }) => name);
    const hasMore = offers.length > 0 || texts.some(({ files }) => files.length > 0);
    return {
      instructions: [...texts.map(section), ...listing(offers)].join("\n\n"),
      tools: [
        ...(hasMore ? [readTool(this.#source, names)] : []),
        ...(scripts.length > 0 ? [scriptTool(this.#source, scripts)] : []),
        ...coded.flatMap(({ code }) => code?.tools ?? []),
      ],
      rules: coded.flatMap(
        ({ name, code }) => code?.rules.map((judge) => ({ name: `A rule of ${name}`, judge })) ?? [],
      ),
    };
  }

  async examine(): Promise<Diagnosis[]> {
    return examineSkills(await this.catalog());
  }
}
