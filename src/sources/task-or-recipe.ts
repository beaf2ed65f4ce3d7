import type { AnyTask, Task } from "../runtime/context.js";
import { isTask } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import { type AnyRecipe, isRecipe, recipe } from "./recipe.js";

export type TaskOrRecipe = AnyTask | { readonly kind: "recipe"; readonly name: string };

export function toRecipe(loop: TaskOrRecipe, what: string): AnyRecipe {
  if (isRecipe(loop)) return loop;
  if (isTask(loop)) return recipe<unknown, string, unknown>({ task: loop as Task });
  throw misuse(`${what} must be a task or a recipe.`);
}
