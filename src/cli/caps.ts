import type { Diagnosis } from "../harness/equipment.js";
import { chainOf, type Model } from "../harness/model.js";
import { PROVIDERS } from "../harness/providers.js";
import { builtInRecipes } from "../harness/user-code.js";
import type { AnyTask, Task } from "../runtime/context.js";
import { familyOf } from "../sources/passes.js";
import type { Config } from "./config.js";

/** A misspelt name would be no cap. It cannot be refused, since one file may serve workers with different loops. */
export function checkCaps({ policy }: Config, tasks: readonly AnyTask[], models: readonly Model[]): Diagnosis[] {
  const { loops, providers } = policy.caps ?? {};
  const known = new Set([...builtInRecipes(), ...(tasks as Task[]).flatMap(familyOf)]);
  const served = new Set([...Object.keys(PROVIDERS), ...models.flatMap(chainOf).map(({ provider }) => provider)]);
  const warning = (name: string, detail: string): Diagnosis => ({
    check: `caps ${name}`,
    status: "warning",
    detail,
    mend: "If the name is misspelt, nothing is held to this cap.",
  });
  return [
    ...Object.keys(loops ?? {})
      .filter((name) => !known.has(name))
      .map((name) => warning(name, "No loop that is built in, or was given to doctor, has this name.")),
    ...Object.keys(providers ?? {})
      .filter((name) => !served.has(name) && !name.includes("://"))
      .map((name) => warning(name, `The providers known here are: ${[...served].join(", ")}.`)),
  ];
}
