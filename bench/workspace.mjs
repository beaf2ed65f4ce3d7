// What a workspace costs on a large repository. Usage: node bench/workspace.mjs [files]
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open, task } from "../dist/index.js";
import { checkout, commandTool, commit, file, findSandbox } from "../dist/workspace.js";

const count = Number(process.argv[2] ?? 20_000);
const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const [repository, store] = [join(folder, "repository"), join(folder, "store")];
for (let n = 0; n < count; n++) {
  const inner = join(repository, `package${n % 40}`, `module${n % 1000}`);
  mkdirSync(inner, { recursive: true });
  writeFileSync(join(inner, `file${n}.txt`), randomBytes(2048).toString("hex"));
}
const settings = ["user.name=Bench", "user.email=bench@localhost", "gc.auto=0"].flatMap((each) => ["-c", each]);
for (const args of [["init"], ["add", "--all"], ["commit", "--quiet", "--message=Begin"]])
  execFileSync("git", ["-C", repository, ...settings, ...args], { stdio: "ignore" });

const [command, onCopy] = [false, true].map((readOnly) => commandTool({ command: "true", readOnly }));
const calls = [
  ["checkout", checkout, { repository, protect: ["test"] }],
  ["first write", file.write, { path: "a", content: "1" }],
  ["later write", file.write, { path: "a", content: "2" }],
  ["read", file.read, { path: "a" }],
  ["search", file.search, { pattern: "absent" }],
  ["command", command, {}],
  ["first command on a copy", onCopy, {}],
  ["second command on a copy", onCopy, {}],
  ["later command on a copy", onCopy, {}],
  ["commit", commit, { message: "Work" }],
];
const bench = task({
  name: "bench",
  async run(_, ctx) {
    for (const [name, callee, input] of calls) await ctx.call(name, callee, input);
  },
});
const runtime = await open({ store, tasks: [bench] });
const { id, status } = await runtime.run(bench);
console.log(`${count} files of 4 KB, sandbox: ${findSandbox().kind}, ${status}`);
for (const { type, path, ms } of await runtime.events(id)) if (type === "step.ended") console.log(`${path}: ${ms} ms`);
await runtime.close();
console.log(`journal: ${Math.round(statSync(join(store, "journal.db")).size / 1024)} KB`);
rmSync(folder, { recursive: true });
