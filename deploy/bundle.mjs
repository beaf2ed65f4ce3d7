// Makes one archive for a machine with no network, and its checksum: npm run bundle -- [--out FOLDER] [--without-node]
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";
import semver from "semver";
import { asCommand, CHECKOUT, manifestOf, stage } from "./stage.mjs";

const NODE_MAJOR = process.versions.node.split(".")[0];

function addNode(folder) {
  const advice = "Use a build from nodejs.org, or pass --without-node.";
  if (Object.entries(process.config.variables).some(([name, on]) => name.startsWith("node_shared") && on === true))
    throw new Error(`This Node.js needs shared libraries of this machine, so it cannot be bundled. ${advice}`);
  const prefix = dirname(dirname(process.execPath));
  const licence = ["LICENSE", "share/doc/nodejs/LICENSE"].map((path) => join(prefix, path)).find(fs.existsSync);
  if (!licence) throw new Error(`The licence of Node.js is not under ${prefix}, and must go with it. ${advice}`);
  fs.cpSync(process.execPath, join(folder, "node/node"));
  fs.cpSync(licence, join(folder, "node/LICENSE"));
}

function addLauncher(folder) {
  const facts = {
    PLATFORM: execFileSync("uname", ["-sm"], { encoding: "utf8" }).trim(),
    NODE_MAJOR,
  };
  const template = fs.readFileSync(new URL("launcher.sh", import.meta.url), "utf8");
  // Started by this name, the commands that it suggests begin with loopwright, and not with a node that may not be there.
  fs.writeFileSync(join(folder, "dist/cli/loopwright"), 'import "./main.js";\n');
  fs.mkdirSync(join(folder, "bin"));
  fs.writeFileSync(
    join(folder, "bin/loopwright"),
    template.replace(/@(\w+)@/g, (_, name) => facts[name]),
    { mode: 0o755 },
  );
}

/** Whoever unpacks it, every user can read it, and it names no user of this machine. */
function pack(scratch, name, archive) {
  execFileSync("chmod", ["-R", "u+w,go-w,a+rX", join(scratch, name)]);
  const isGnu = execFileSync("tar", ["--version"], { encoding: "utf8" }).includes("GNU");
  const owner = isGnu ? ["--owner=0", "--group=0"] : ["--uid=0", "--gid=0"];
  execFileSync("tar", ["-czf", archive, "--numeric-owner", ...owner, "-C", scratch, name]);
}

await asCommand(async () => {
  const options = { out: { type: "string", default: "." }, "without-node": { type: "boolean" } };
  const { out, "without-node": withoutNode } = parseArgs({ options }).values;
  if (process.platform === "win32") throw new Error("A bundle is made on Linux or macOS, for the same system.");
  const name = `loopwright-${manifestOf(".").version}-${process.platform}-${process.arch}-node${NODE_MAJOR}`;
  const archive = resolve(out, `${name}.tar.gz`);
  const scratch = fs.mkdtempSync(join(tmpdir(), "loopwright-bundle-"));
  try {
    const folder = join(scratch, name);
    stage(folder);
    if (!withoutNode) addNode(folder);
    addLauncher(folder);
    for (const path of ["README.md", "docs", "deploy/systemd"])
      fs.cpSync(join(CHECKOUT, path), join(folder, path), { recursive: true });
    fs.mkdirSync(dirname(archive), { recursive: true });
    pack(scratch, name, `${archive}.part`);
    const hash = createHash("sha256");
    await pipeline(fs.createReadStream(`${archive}.part`), hash);
    fs.renameSync(`${archive}.part`, archive);
    fs.writeFileSync(`${archive}.sha256`, `${hash.digest("hex")}  ${name}.tar.gz\n`);
  } finally {
    for (const path of [scratch, `${archive}.part`]) fs.rmSync(path, { recursive: true, force: true });
  }
  const wanted = manifestOf("node_modules/pg-boss").engines.node;
  if (!semver.satisfies(process.version, wanted))
    console.error(`warning: pg-boss asks for Node.js ${wanted}. For a fleet, make the bundle with that.`);
  console.log(archive);
});
