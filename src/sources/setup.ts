import { isTask } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import type { Prepared } from "./intake.js";
import type { AnyRecipe, Settings } from "./recipe.js";

/** Checks a recipe's settings, and has it make its task. */
export async function setUp(recipe: AnyRecipe, settings: Settings, role: string | undefined): Promise<Prepared> {
  const setup = recipe.setup ? await recipe.setup(settings) : settings;
  const task = typeof recipe.task === "function" ? recipe.task(setup) : recipe.task;
  if (!isTask(task) || task.name !== recipe.name)
    throw misuse(`The recipe "${recipe.name}" must give a task of the same name.`);
  return { recipe, setup, task, role };
}
