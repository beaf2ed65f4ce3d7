import { z } from "zod";
import { messageOf } from "../../journal/errors.js";
import { isObject } from "../../journal/json.js";
import { type AnyTask, IMPLEMENTATION, type Implementation } from "../../runtime/context.js";
import { tool } from "../tool.js";
import { ToolFailure } from "../tool-contract.js";
import { type Loaded, readCatalog, type Source } from "./catalog.js";
import { locate, readBounded } from "./folder.js";
import { runScript } from "./scripts.js";

export const READ_SKILL = "read_skill";
export const RUN_SCRIPT = "run_skill_script";

const Reading = z.object({
  skill: z.string(),
  file: z.string().nullish().describe("One of its files. Leave it out to take up the skill."),
});
const Running = z.object({
  skill: z.string(),
  script: z.string().describe("Its path, such as scripts/check.py."),
  args: z.array(z.string().regex(/^[^\0]*$/)).optional(),
  stdin: z.string().optional(),
});

async function find(source: Source, names: readonly string[], name: string): Promise<Loaded> {
  const skill = names.includes(name) && (await readCatalog(source)).skills.find((each) => each.name === name);
  if (skill) return skill;
  const others = names.filter((each) => each !== name).join(", ") || "none";
  throw new ToolFailure(`There is no skill "${name}". There are: ${others}.`, { code: "NOT_FOUND" });
}

/** Takes up one of these skills, or reads a file of it. Its text goes in the system prompt, where edits can reach it. */
export function readTool(source: Source, names: readonly string[]): AnyTask {
  return tool({
    name: READ_SKILL,
    description: "Adds a skill to your instructions, or reads one of its files.",
    input: Reading,
    effect: "read",
    scope: ({ skill }) => ({ skill }),
    async run({ skill: name, file }) {
      const { path } = await find(source, names, name);
      if (!file) return `The skill ${name} is now among your instructions. Follow it.`;
      const real = locate(path, file);
      try {
        const text = source.decode(readBounded(real, file));
        if (text.includes("\0")) throw new Error("It is not text.");
        return text;
      } catch (error) {
        throw new ToolFailure(`${file} cannot be read. ${messageOf(error)}`, { code: "INVALID_INPUT" });
      }
    },
  });
}

export interface Script {
  skill: string;
  script: string;
  readOnly: boolean;
}

/** Runs one of these scripts. To a model it is one tool, and each call has the effect of the script that it names. */
export function scriptTool(source: Source, scripts: readonly Script[]): AnyTask {
  const listed = (given: unknown): Script | undefined =>
    scripts.find(({ skill, script }) => isObject(given) && skill === given.skill && script === given.script);
  const withEffect = (effect: "read" | "unrepeatable"): AnyTask =>
    tool({
      name: RUN_SCRIPT,
      description:
        "Runs one of a skill's scripts, in the skill's folder. An exitCode of null means that its time ran out.",
      input: Running,
      effect,
      scope: ({ skill, script }) => ({ skill, script }),
      async run({ skill, script, args = [], stdin = "" }, { signal }) {
        const { path, trusted } = await find(source, [...new Set(scripts.map((each) => each.skill))], skill);
        if (!trusted || !listed({ skill, script }))
          throw new ToolFailure(`${skill} has no script "${script}" that may be run.`, { code: "NOT_FOUND" });
        return runScript(locate(path, script), args, { stdin, cwd: path, signal });
      },
    });
  const [reading, changing] = [withEffect("read"), withEffect("unrepeatable")];
  type AsStep = Extract<Implementation, { step: unknown }>;
  const step: AsStep["step"] = (args, hash) =>
    ((listed(args)?.readOnly === false ? changing : reading)[IMPLEMENTATION] as AsStep).step(args, hash);
  return { ...(scripts.some(({ readOnly }) => readOnly) ? reading : changing), [IMPLEMENTATION]: { step } };
}
