import type { AnyTask, Task } from "../runtime/context.js";
import { isTask } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import { type AnyRecipe, isRecipe, recipe } from "../sources/recipe.js";

export type TaskOrRecipe = AnyTask | { readonly kind: "recipe"; readonly name: string };

export function toRecipe(loop: TaskOrRecipe, caller: string): AnyRecipe {
  if (isRecipe(loop)) return loop;
  if (isTask(loop)) return recipe<unknown, string, unknown>({ task: loop as Task });
  throw misuse(`${caller} needs a task or a recipe as its first argument.`);
}
