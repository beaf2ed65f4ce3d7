import { LoopwrightError } from "../journal/errors.js";
import { setField } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { task } from "../runtime/task.js";
import { texts } from "./shapes.js";

export type Memories = Record<string, string>;

const MAX_MEMORIES = 100;
const MAX_CHARS = 1000;

/** The tools by which an agent keeps one shared value. The key is fixed here, so no model can reach another's. */
export function memoryTools(key: string): AnyTask[] {
  const remember = task({
    name: "remember",
    description: "Keeps a fact for later conversations. The same key replaces it.",
    input: texts({ key: "A short name.", value: "The fact." }),
    async run(fact, ctx) {
      await ctx.shared.update<Memories>("keep", key, (memories = {}) => {
        if (fact.key.length + fact.value.length > MAX_CHARS)
          throw new LoopwrightError("INVALID_INPUT", `A memory may have ${MAX_CHARS} characters.`);
        setField(memories, fact.key, fact.value);
        if (Object.keys(memories).length > MAX_MEMORIES)
          throw new LoopwrightError("INVALID_INPUT", `There is room for ${MAX_MEMORIES} memories. Forget one first.`);
        return memories;
      });
      return "Remembered.";
    },
  });
  const forget = task({
    name: "forget",
    description: "Drops a fact that was kept.",
    input: texts({ key: "Its name." }),
    async run(fact, ctx) {
      await ctx.shared.update<Memories>("drop", key, ({ [fact.key]: _, ...rest } = {}) => rest);
      return "Forgotten.";
    },
  });
  return [remember, forget];
}
