import type { Diagnosis } from "../harness/equipment.js";
import { chainOf, type Model } from "../harness/model.js";
import { PROVIDERS } from "../harness/providers.js";
import { builtInRecipes } from "../harness/user-code.js";
import type { AnyTask, Task } from "../runtime/context.js";
import { familyOf } from "../sources/passes.js";
import type { Config } from "./config.js";

const SECTIONS = ["caps", "goals", "models", "permissions", "secrets", "serve", "sources"];
const NO_LOOP = "No loop that is built in, or was given to doctor, has this name.";

/** A misspelt name in the config file sets nothing. It cannot be refused, since one file may serve different loops. */
export function checkNames(
  { policy, sections }: Config,
  tasks: readonly AnyTask[],
  models: readonly Model[],
): Diagnosis[] {
  const { loops = {}, providers = {} } = policy.caps ?? {};
  const known = new Set([...builtInRecipes(), ...(tasks as Task[]).flatMap(familyOf)]);
  const served = new Set([...Object.keys(PROVIDERS), ...models.flatMap(chainOf).map(({ provider }) => provider)]);
  const strangers = (group: object = {}): string[] => Object.keys(group).filter((name) => !known.has(name));
  const warnings = (part: string, names: string[], detail: string, loss: string): Diagnosis[] =>
    names.map((name) => ({
      check: `${part} ${name}`,
      status: "warning",
      detail,
      mend: `If the name is misspelt, ${loss}.`,
    }));
  const noCap = "nothing is held to this cap";
  return [
    ...warnings("caps", strangers(loops), NO_LOOP, noCap),
    ...warnings(
      "caps",
      Object.keys(providers).filter((name) => !served.has(name) && !name.includes("://")),
      `The providers known here are: ${[...served].join(", ")}.`,
      noCap,
    ),
    ...warnings("sources", strangers(sections.sources), NO_LOOP, "these sources are never opened"),
    ...warnings(
      "section",
      strangers(sections).filter((name) => !SECTIONS.includes(name)),
      `${NO_LOOP} The other sections are: ${SECTIONS.join(", ")}, supervisor.`,
      "nothing in it applies",
    ),
  ];
}
