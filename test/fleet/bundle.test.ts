import { execFile, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { inRepo } from "../support/command.js";
import { scratch } from "../support/rig.js";

const run = promisify(execFile);
const folder = fs.mkdtempSync(join(tmpdir(), "loopwright bundle "));
const home = join(folder, "opt");
let archive: string;

beforeAll(async () => {
  archive = (await run(process.execPath, [inRepo("deploy/bundle.mjs"), "--out", folder])).stdout.trim();
  fs.mkdirSync(home);
  await run("tar", ["-xzf", archive, "-C", home, "--strip-components=1"]);
}, 300_000);
afterAll(() => fs.rmSync(folder, { recursive: true, force: true }));

/** A PATH with what the launcher uses and these scripts, and no Node.js. */
function pathWith(scripts = {}) {
  const bin = scratch();
  for (const [name, body] of Object.entries(scripts))
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  for (const name of ["dirname", "readlink", "uname"].filter((name) => !(name in scripts)))
    fs.symlinkSync(spawnSync("which", [name], { encoding: "utf8" }).stdout.trim(), join(bin, name));
  return bin;
}

test("the archive matches its checksum, and has no tool of development and no path of this machine", async () => {
  expect((await run("sha256sum", ["-c", `${archive}.sha256`], { cwd: folder })).stdout).toMatch(/: OK\n$/);
  const packages = fs.readdirSync(join(home, "node_modules"));
  expect(packages).toEqual(expect.arrayContaining(["pg", "pg-boss", "@redis", "better-sqlite3", "aws4fetch"]));
  expect(packages.filter((name) => ["typescript", "vitest", "vite", "react"].includes(name))).toEqual([]);
  const places = [inRepo(""), fs.realpathSync(inRepo("node_modules")), `${homedir()}/.npm`, `${homedir()}/.cache`];
  const found = spawnSync("grep", ["-rlF", ...places.flatMap((place) => ["-e", place]), home], { encoding: "utf8" });
  expect([found.status, found.stdout]).toEqual([1, ""]);
  const strays = [
    "-type",
    "l",
    "-o",
    "-name",
    ".npmrc",
    "-o",
    "-name",
    ".package-lock.json",
    "-o",
    "!",
    "-perm",
    "-o+r",
  ];
  expect((await run("find", [home, ...strays])).stdout).toBe("");
});

test("with the network off and no Node.js, it decides refunds, redlines contracts, and serves its console", async () => {
  const [cwd, path] = [scratch(), pathWith()];
  fs.symlinkSync(join(home, "bin/loopwright"), join(path, "loopwright"));
  const isolated = ["--net", ...(process.getuid?.() === 0 ? [] : ["--map-root-user"])];
  const script = [process.execPath, inRepo("test/fixtures/offline.mjs"), home, path];
  const { stdout } = await run(
    "unshare",
    [...isolated, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...script],
    {
      cwd,
      env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    },
  );
  const seen = JSON.parse(stdout);
  expect(seen.interfaces).toEqual(["lo"]);
  expect([seen.refunds.length, seen.refunds.includes("done"), seen.refunds.includes("failed")]).toEqual([
    15,
    true,
    false,
  ]);
  expect(seen.contracts).toEqual(["done", "escalated"]);
  expect(seen.requests).toMatch(/^ +loopwright approve r/m);
  expect(seen.own).toEqual(["done"]);
  expect(seen.files).toEqual(
    expect.arrayContaining([expect.stringMatching(/\.docx$/), expect.stringMatching(/\.csv$/)]),
  );
  expect(seen.served).toEqual({ runs: 200, page: 200, assets: [200], exit: 0 });
  expect(seen.postgres).toMatch(/^STORE_UNAVAILABLE: Cannot use the store/);
});

test("the launcher says so on another system, and without its own Node.js on another major version or with none", () => {
  const launch = (root: string, PATH: string) =>
    spawnSync(join(root, "bin/loopwright"), ["--version"], { env: { PATH }, encoding: "utf8" });
  const refusal = (words: RegExp) => ({ status: 1, stderr: expect.stringMatching(words) });
  expect(launch(home, pathWith({ uname: "echo Darwin arm64" }))).toMatchObject(
    refusal(/is for Linux .*this machine is Darwin arm64/),
  );
  const bare = scratch();
  fs.cpSync(join(home, "bin"), join(bare, "bin"), { recursive: true });
  fs.symlinkSync(join(home, "dist"), join(bare, "dist"));
  expect(launch(bare, pathWith())).toMatchObject(refusal(/no node on the PATH/));
  expect(launch(bare, pathWith({ node: "echo v18.20.0" }))).toMatchObject(refusal(/needs Node.js 2\d, and .* is v18/));
  expect(launch(bare, `${pathWith()}:${dirname(process.execPath)}`).stdout).toMatch(/^\d+\.\d+\.\d+/);
});

test("systemd finds nothing wrong with the units that come with it, and rates them as hardened", () => {
  const units = scratch();
  const names = ["loopwright.service", "loopwright-worker@.service"];
  // systemd checks that the program exists.
  fs.symlinkSync(home, join(units, "home"));
  for (const name of names) {
    const unit = fs.readFileSync(join(home, "deploy/systemd", name), "utf8");
    fs.writeFileSync(join(units, name), unit.replaceAll("/opt/loopwright", join(units, "home")));
  }
  for (const name of names) {
    const analyse = (...args: string[]) =>
      spawnSync("systemd-analyze", [...args, join(units, name)], { encoding: "utf8" });
    expect(analyse("verify")).toMatchObject({ status: 0, stderr: "" });
    expect(analyse("security", "--offline=true", "--threshold=20").status).toBe(0);
  }
});
