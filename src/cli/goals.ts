import { codeOf, messageOf } from "../journal/errors.js";
import { isObject } from "../journal/json.js";
import type { Goals } from "../sources/goals.js";
import { CONFIG_FILE, type Config, camelKeys, textOf } from "./config.js";
import { usageError } from "./usage.js";

/** The `goals` of the config file, as the library takes them. It is the library that checks their shape. */
export async function goalsIn({ sections, lang }: Config): Promise<Record<string, Goals>> {
  if (!sections.goals) return {};
  const { rewardsIn } = await import("../config/goals.js");
  const file = { file: CONFIG_FILE, text: (textOf(CONFIG_FILE) ?? "").replace(/\r\n?/g, "\n"), lang };
  const read = (loop: string, goals: unknown): unknown => {
    if (!isObject(goals)) return goals;
    const objectives = isObject(goals.objectives)
      ? Object.fromEntries(Object.entries(goals.objectives).map(([name, each]) => [name, camelKeys(each)]))
      : goals.objectives;
    return { ...goals, rewards: rewardsIn(file, loop, goals.rewards), objectives };
  };
  try {
    return Object.fromEntries(
      Object.entries(sections.goals).map(([loop, goals]) => [loop, read(loop, goals) as Goals]),
    );
  } catch (error) {
    throw codeOf(error) === "INVALID_YAML" ? usageError(messageOf(error)) : error;
  }
}
