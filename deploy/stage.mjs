// Puts what Loopwright needs in order to run, and nothing else, into a new folder: node deploy/stage.mjs FOLDER
// It copies from the checkout after `npm ci`, so it asks no registry and every version is the lock file's.
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
export const manifestOf = (folder) => JSON.parse(readFileSync(join(CHECKOUT, folder, "package.json"), "utf8"));

const SQLITE = join("node_modules", "better-sqlite3");
const BINDING = join(SQLITE, "build", "Release", "better_sqlite3.node");

/** Where Node finds a package from this folder, both relative to the checkout. */
function locate(name, from) {
  const folder = join(from, "node_modules", name);
  if (existsSync(join(CHECKOUT, folder, "package.json"))) return folder;
  return from === "." ? undefined : locate(name, dirname(from));
}

/** The folders of the production dependencies, of Loopwright's optional peers, and of all that those need. */
function packages() {
  const locked = JSON.parse(readFileSync(join(CHECKOUT, "package-lock.json"), "utf8")).packages;
  const folders = new Set(["."]);
  for (const from of folders) {
    const { dependencies, optionalDependencies = {}, peerDependencies = {}, peerDependenciesMeta } = manifestOf(from);
    const peers = Object.keys(peerDependencies).filter(
      (name) => from === "." || !peerDependenciesMeta?.[name]?.optional,
    );
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const folder = locate(name, from);
      if (!folder && name in optionalDependencies) continue;
      if (!folder || manifestOf(folder).version !== locked[folder.replaceAll(sep, "/")]?.version)
        throw new Error(`${name} is not installed as package-lock.json has it. Run npm ci.`);
      folders.add(folder);
    }
  }
  return [...folders].slice(1);
}

function checkBinding() {
  try {
    new (createRequire(import.meta.url)("better-sqlite3"))(":memory:").close();
  } catch (cause) {
    throw new Error(`SQLite is not compiled for Node.js ${process.version}. Run npm rebuild better-sqlite3.`, {
      cause,
    });
  }
}

export function stage(to) {
  if (existsSync(to)) throw new Error(`${to} exists. Give a new folder.`);
  if (!existsSync(join(CHECKOUT, "dist/cli/main.js"))) throw new Error("Nothing is built. Run npm run build.");
  const folders = packages();
  checkBinding();
  mkdirSync(to, { recursive: true });
  const copy = (path, filter) =>
    cpSync(join(CHECKOUT, path), join(to, path), { recursive: true, dereference: true, filter });
  // Someone may have tried a loop in a folder of samples.
  const isOurs = (path) => ![".env", ".loopwright", "loopwright-out"].includes(basename(path));
  for (const path of ["package.json", "LICENSE", "dist", "skills", "samples", "schema/loopwright.schema.json"])
    copy(path, isOurs);
  for (const folder of folders) {
    // What the compiler leaves behind is large, and names this machine's paths.
    const leftOut = folder === SQLITE ? ["node_modules", "build", "deps", "src"] : ["node_modules"];
    copy(folder, (path) => !leftOut.includes(relative(join(CHECKOUT, folder), path)));
  }
  copy(BINDING);
}

/** Ends with the message of whatever `work` throws. */
export async function asCommand(work) {
  try {
    await work();
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}

if (resolve(process.argv[1]) === fileURLToPath(import.meta.url))
  await asCommand(() => {
    if (process.argv.length !== 3) throw new Error("Give one new folder: node deploy/stage.mjs FOLDER");
    stage(process.argv[2]);
  });
