import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./rig.js";

/** A folder of skills. `put` writes or rewrites one, with any further front matter and files. */
export function shelf(folder = scratch()) {
  const write = (path, content) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  };
  return {
    folder,
    write,
    put(name, { body = `The way of ${name}.`, front = "", files = {} } = {}) {
      write(`${name}/SKILL.md`, `---\nname: ${name}\ndescription: About ${name}.\n${front}\n---\n${body}\n`);
      for (const [path, content] of Object.entries(files)) write(`${name}/${path}`, content);
      return join(folder, name);
    },
  };
}
