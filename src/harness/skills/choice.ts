import type { Frame } from "../../runtime/frame.js";
import { PAGING_TOOL, whyNotAllowed } from "../../runtime/permissions.js";
import { type Toolbox, whyNotOffered } from "../toolbox.js";
import { broken, type Catalog, type Loaded } from "./catalog.js";
import { READ_SKILL, RUN_SCRIPT } from "./tools.js";
import { SkillError } from "./trouble.js";

/** Sets aside the skills that this agent, in this run, cannot have, and those that require them. */
export function usableIn({ skills, setAside }: Catalog, frame: Frame, own: Toolbox): Catalog {
  const usable = new Map<string, Loaded>();
  const refused = [...setAside];
  let toolbox = own;
  for (const skill of skills) {
    try {
      const lost = skill.requires.find(({ name }) => !usable.has(name));
      if (lost) throw new SkillError("dependencies", `It requires ${lost.name}, which was set aside.`);
      const tools = skill.code?.tools ?? [];
      const clash = tools.find(({ name }) => toolbox.get(name) || [READ_SKILL, RUN_SCRIPT, PAGING_TOOL].includes(name));
      if (clash) throw new SkillError("code", `${frame.name} already has a tool named ${clash.name}.`);
      const widened = tools.length > 0 ? toolbox.with(tools, skill.name) : toolbox;
      for (const name of skill.permissions) {
        const task = widened.get(name);
        const refusal = task ? whyNotOffered(frame, task) : whyNotAllowed(frame, { name, effect: "read" });
        if (refusal) throw new SkillError("permissions", refusal);
      }
      toolbox = widened;
      usable.set(skill.name, skill);
    } catch (error) {
      refused.push(broken(skill, error, "permissions"));
    }
  }
  return { skills: [...usable.values()], setAside: refused };
}

const folded = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
/** A letter of a script that puts spaces between words. */
const SPACED = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]/u;

/** Whether the text has the phrase, and not merely inside a longer word. A plural counts. */
function mentions(text: string, phrase: string): boolean {
  const joins = (edge = "", neighbour = ""): boolean => SPACED.test(edge) && SPACED.test(neighbour);
  for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + 1)) {
    const end = at + phrase.length;
    // A goal is often JSON, where a line break ends in a letter.
    const before = text[at - 2] === "\\" ? "" : text[at - 1];
    if (!joins(phrase[0], before) && !joins(phrase.at(-1), text[text[end] === "s" ? end + 1 : end])) return true;
  }
  return false;
}

/** The skills that are named or that the goal triggers, with those that they require, in the catalog's order. */
export function inUse(skills: readonly Loaded[], named: ReadonlySet<string>, goal: string): Loaded[] {
  const wanted = new Set(named);
  let text: string | undefined;
  const isTriggered = (trigger: string): boolean => {
    text ??= folded(goal);
    return mentions(text, folded(trigger));
  };
  for (const { name, triggers, requires } of skills.toReversed()) {
    if (!wanted.has(name) && !triggers.some(isTriggered)) continue;
    wanted.add(name);
    for (const needed of requires) wanted.add(needed.name);
  }
  return skills.filter(({ name }) => wanted.has(name));
}
