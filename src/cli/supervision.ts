import { codeOf, messageOf } from "../journal/errors.js";
import { isObject } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import { goalsOf } from "../sources/goals.js";
import type { Prepared } from "../sources/intake.js";
import { rulesOf, type SupervisorRules } from "../supervisor/rules.js";
import { supervise } from "../supervisor/supervise.js";
import { decisionLine } from "./alerts.js";
import { CONFIG_FILE, type Config, camelKeys } from "./config.js";
import { goalsIn } from "./goals.js";
import type { Progress } from "./progress.js";
import { oneLine } from "./terminal.js";
import { usageError } from "./usage.js";

/** The keys under these are users' names, and stay as they are written. */
const BY_NAME = ["loops", "tools", "models"];

const mapValues = (group: unknown, change: (value: unknown, key: string) => unknown): unknown =>
  isObject(group) ? Object.fromEntries(Object.entries(group).map(([key, value]) => [key, change(value, key)])) : group;

/** The config file's rules, or false if the flag or the file turns the supervisor off. */
export function supervisorRules({ supervisor }: Config, flags: { supervisor?: boolean }): SupervisorRules | false {
  if (flags.supervisor === false || supervisor === false) return false;
  const rules = mapValues(camelKeys(supervisor === true ? {} : supervisor), (section, key) =>
    BY_NAME.includes(key) ? mapValues(section, camelKeys) : camelKeys(section),
  ) as SupervisorRules;
  try {
    rulesOf(rules);
    return rules;
  } catch (error) {
    throw codeOf(error) === "INVALID_OPTION" ? usageError(`${CONFIG_FILE}: ${messageOf(error)}`) : error;
  }
}

/** Checks the rules, and gives the function that sets the supervisor going beside a watch. */
export function supervising(config: Config, flags: { supervisor?: boolean }) {
  const rules = supervisorRules(config, flags);
  return async (runtime: Runtime, { recipe }: Prepared, progress: Progress): Promise<void> => {
    if (rules === false) return;
    await supervise(runtime, {
      rules,
      lang: config.lang,
      goals: goalsOf([recipe], await goalsIn(config)),
      onDecision(decision) {
        const isWanted = config.quiet ? decision.action === "alert" : config.verbose || decision.action !== "probe";
        if (isWanted) progress.say(decisionLine(decision, config));
      },
      onError: (error) => progress.say(oneLine(`supervisor: ${messageOf(error)}`)),
    });
  };
}
