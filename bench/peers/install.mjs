// Gets bench/node_modules ready: the pinned peers once, and this checkout's build of Loopwright every time.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const BENCH = fileURLToPath(new URL("..", import.meta.url));
export const ROOT = join(BENCH, "..");
const MODULES = join(BENCH, "node_modules");

const manifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
export const versionOf = (name) => manifest(join(MODULES, name)).version;

function npm(args, cwd, env) {
  const { status, error } = spawnSync("npm", args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new Error(`"npm ${args.join(" ")}" failed in ${cwd}. ${error?.message ?? "See above."}`);
}

/** Installs again only when the lock file or Node's binary interface has changed. */
function installPeers() {
  const stamp = join(MODULES, ".installed-for");
  const lock = createHash("sha256")
    .update(readFileSync(join(BENCH, "package-lock.json")))
    .digest("hex");
  const wanted = `${process.versions.modules} ${lock}`;
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  console.error("Installing the peers in bench/. SQLite may take a few minutes to compile, this once.");
  // This Node's own headers, since npm's settings may name those of another version.
  const home = dirname(dirname(process.execPath));
  npm(["ci"], BENCH, existsSync(join(home, "include/node/node.h")) ? { npm_config_nodedir: home } : {});
  writeFileSync(stamp, wanted);
}

/**
 * Copies what the package ships. It shares with the peers the dependencies that bench/ names, and above all its SQLite,
 * since the root's may be built for another Node. The rest are linked, at the versions of the root's lock file.
 */
function installLoopwright() {
  const target = join(MODULES, "loopwright");
  const { files, dependencies } = manifest(ROOT);
  const shared = manifest(BENCH).dependencies;
  rmSync(target, { recursive: true, force: true });
  for (const path of ["package.json", ...files.map((pattern) => pattern.split("/*")[0])])
    cpSync(join(ROOT, path), join(target, path), { recursive: true });
  for (const name of Object.keys(dependencies).filter((name) => !(name in shared))) {
    const link = join(target, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link, "junction");
  }
}

export function install({ build }) {
  if (!existsSync(join(ROOT, "node_modules"))) throw new Error(`Run "npm ci" in ${ROOT} first.`);
  installPeers();
  if (build) npm(["run", "--silent", "build"], ROOT);
  else if (!existsSync(join(ROOT, "dist/index.js"))) throw new Error("There is no build yet, so leave out --no-build.");
  installLoopwright();
}
