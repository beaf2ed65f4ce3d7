import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { importUserFile } from "../../harness/user-code.js";
import { messageOf } from "../../journal/errors.js";
import { isObject } from "../../journal/json.js";
import type { AnyTask } from "../../runtime/context.js";
import { isTask } from "../../runtime/ctx.js";
import { both, say, suggestion } from "../problems.js";
import type { Module, Spec, Tool } from "../reading/format.js";
import type { Source } from "../reading/scalars.js";
import { placeOf } from "../reading/walk.js";

type Exported = AnyTask | ((input: unknown, call: unknown) => unknown);

/** What each mention of a module gives. One that could not be loaded is not there. */
export type Modules = ReadonlyMap<object, Exported>;

async function load(written: Spec<typeof Module>, { problems, folder }: Source): Promise<Exported | undefined> {
  const [file, at] = [resolve(folder, written.module), placeOf(written, "module")];
  if (!existsSync(file) || !statSync(file).isFile())
    return problems.add(at, say(`There is no file ${file}.`, `没有 ${file} 这个文件。`));
  let whole: unknown;
  try {
    whole = await importUserFile(file);
  } catch (error) {
    const cause = messageOf(error);
    return problems.add(
      at,
      say(`${written.module} cannot be loaded: ${cause}`, `无法加载 ${written.module}：${cause}`),
    );
  }
  const named = isObject(whole) && !isTask(whole) ? whole : {};
  const chosen = written.export === undefined ? whole : named[written.export];
  if (isTask(chosen) || typeof chosen === "function") return chosen as Exported;
  const name = written.export ?? "default";
  const cause = say(
    `${written.module} exports no function or task "${name}".`,
    `${written.module} 没有导出名为“${name}”的函数或任务。`,
  );
  const alone = say("A module with a default export gives only that.", "有默认导出的模块只提供默认导出。");
  return problems.add(at, both(cause, named === whole ? suggestion(name, Object.keys(named)) : alone));
}

export async function loadModules(tools: readonly Spec<typeof Tool>[], source: Source): Promise<Modules> {
  const modules = new Map<object, Exported>();
  for (const written of tools.flatMap((tool) => [tool, tool.confirm, tool.undo, tool.undo?.confirm])) {
    const exported = written && "module" in written ? await load(written, source) : undefined;
    if (written && exported) modules.set(written, exported);
  }
  return modules;
}
