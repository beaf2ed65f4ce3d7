import { messageOf } from "../../journal/errors.js";
import type { AnyTask } from "../../runtime/context.js";
import type { Diagnosis } from "../equipment.js";
import { inScratchStore } from "../scratch-store.js";
import type { Catalog, Loaded } from "./catalog.js";
import { inTime } from "./code.js";
import { whySetAside } from "./trouble.js";

async function smokeTest({ name, code }: Loaded): Promise<Diagnosis> {
  const check = `skill ${name}`;
  const smoke = code?.smoke;
  if (!smoke) return { check, status: "ok", detail: "It loads." };
  try {
    await inScratchStore({ dryRun: true }, (runtime) => {
      async function call(tool: AnyTask, input: unknown): Promise<unknown> {
        const { status, output, detail } = await runtime.run(tool, input as never);
        if (status === "done") return output;
        throw new Error(`${tool.name} is ${status}. ${detail}`);
      }
      return inTime((async () => smoke({ call }))(), "It").then((result) => {
        if (result === false) throw new Error("It gave false.");
      });
    });
    return { check, status: "ok", detail: "It loads, and its smoke test passes." };
  } catch (error) {
    return { check, status: "fault", detail: `Its smoke test failed: ${messageOf(error)}` };
  }
}

/** Says what is wrong with each skill, and runs the smoke tests of those that are trusted. */
export async function examineSkills({ skills, setAside }: Catalog): Promise<Diagnosis[]> {
  const findings = setAside.map(
    (each): Diagnosis => ({
      check: `skill ${each.name}`,
      status: "fault",
      detail: whySetAside(each),
      mend: `Mend or remove ${each.path}.`,
    }),
  );
  for (const skill of skills) {
    findings.push(await smokeTest(skill));
    for (const detail of skill.warnings) findings.push({ check: `skill ${skill.name}`, status: "warning", detail });
  }
  return findings;
}
