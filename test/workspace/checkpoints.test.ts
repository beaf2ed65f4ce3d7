import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { open, task, tool } from "loopwright";
import { commandTool, file, populate } from "loopwright/workspace";
import { expect, test } from "vitest";
import { Mirror } from "../../src/harness/workspace/mirror.js";
import { Snapshot } from "../../src/harness/workspace/snapshot.js";
import { fold } from "../../src/journal/fold.js";
import { gate, rig, runOnce, scratch } from "../support/rig.js";
import { calling, contents, look, writeAll } from "../support/workspaces.js";

const shell = commandTool({ sandbox: "none" });
const foldersIn = (store) => readdirSync(join(store, "workspaces"));

test("a run that is resumed from a copy of the journal alone sees its files, modes, links and deletions", async () => {
  const command =
    "rm gone; chmod 600 kept; mkdir -p empty/er node_modules/x; ln -s kept link; printf '\\0\\377' > 'odd \"名\"'; mkfifo pipe; chmod +x run";
  const work = task({
    name: "work",
    async run(_, ctx) {
      await ctx.call("populate", populate, { files: ["gone", "kept", "run"].map((path) => ({ path, text: path })) });
      await ctx.call("change", shell, { command });
      const before = await ctx.call("before", look, {});
      await ctx.waitFor("go");
      return [before, await ctx.call("after", look, {})].map(Object.fromEntries);
    },
  });
  const { runtime, store } = await runOnce(work);
  await runtime.close();
  const other = rig();
  cpSync(join(store, "journal.db"), join(other.store, "journal.db"));
  const resumed = await other.deploy([work]);
  await resumed.signal("run", "go");
  const [{ node_modules, "node_modules/x": _, ...before }, after] = (await resumed.result("run")).output;
  expect([node_modules, Object.keys(after).sort()]).toEqual([
    "folder",
    ["empty", "empty/er", "kept", "link", 'odd "名"', "run"],
  ]);
  expect(after).toEqual(before);
  await resumed.close();
  expect(foldersIn(other.store)).toEqual([]);
});

test("a call that fails or is interrupted is undone before it runs again, so its change is made once", async () => {
  const [reached, seen] = [gate(), []];
  const append = tool({
    name: "append",
    effect: "workspace",
    async run(_, { workspace, attempt, signal }) {
      seen.push(Object.keys(contents(workspace.folder)));
      appendFileSync(workspace.resolve("log"), "x");
      if (attempt === 1) throw new Error("Halfway.");
      if (attempt === 2) await new Promise((stop) => reached.open(signal.addEventListener("abort", stop)));
    },
  });
  const work = task({
    name: "work",
    run: async (_, ctx) => (await ctx.call("append", append, {})) ?? ctx.call("read", file.read, { path: "log" }),
  });
  const { deploy } = rig();
  const interrupted = (await deploy([work])).run(work, undefined, { id: "run" });
  await reached.opened;
  const runtime = await deploy([work]);
  await interrupted;
  expect([(await runtime.result("run")).output, seen]).toEqual(["x", [[], [], []]]);
});

test("a tool that goes on after its timeout cannot write into later work", async () => {
  const [later, wrote] = [gate(), gate()];
  const deaf = tool({
    name: "deaf",
    effect: "workspace",
    timeout: "50ms",
    retry: { attempts: 1 },
    run: (_, { workspace }) => later.opened.then(() => wrote.open(writeFileSync(workspace.resolve("late"), ""))),
  });
  const next = tool({ name: "next", effect: "workspace", run: () => later.open() ?? wrote.opened });
  expect(
    await calling(
      [
        [deaf, {}],
        [next, {}],
        [file.list, {}],
      ],
      { clock: undefined },
    ),
  ).toEqual([expect.stringMatching(/^TIMEOUT/), null, "No files."]);
});

test("the files are carried over continueWith, and the folder of a cancelled run is swept away", async () => {
  const laps = task({
    name: "laps",
    async run(lap, ctx) {
      await ctx.call("append", shell, { command: `printf ${lap} >> log` });
      if (lap < 3) return ctx.continueWith(lap + 1);
      ctx.report(await ctx.call("read", file.read, { path: "log" }));
      return ctx.waitFor("never");
    },
  });
  const { runtime, store, outcome } = await runOnce(laps, 1);
  const [first] = foldersIn(store);
  await runtime.cancel("run");
  expect([outcome.result, (await runtime.run(laps, 3)).result]).toEqual(["123", "3"]);
  expect(foldersIn(store)).toEqual([expect.not.stringMatching(first)]);
});

test("a checkpoint stores only what is new, and a file that is too large fails its call alone", async () => {
  const folder = writeAll(
    scratch(),
    Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`d${n % 20}/f${n}`, randomBytes(2000).toString("hex")])),
  );
  const sizeAfter = async (edits) => {
    const work = task({
      name: "work",
      async run(_, ctx) {
        await ctx.call("populate", populate, { folder });
        for (let n = 0; n < edits; n++) await ctx.call(`write ${n}`, file.write, { path: "d0/new", content: `${n}` });
      },
    });
    const { runtime, store } = await runOnce(work);
    await runtime.close();
    return statSync(join(store, "journal.db")).size;
  };
  expect((await sizeAfter(40)) - (await sizeAfter(0))).toBeLessThan(40 * 3000);
  const huge = tool({
    name: "huge",
    effect: "workspace",
    run: (_, { workspace }) => truncateSync(join(writeAll(workspace.folder, { big: "" }), "big"), 101 * 2 ** 20),
  });
  expect(
    await calling([
      [huge, {}],
      [file.list, {}],
    ]),
  ).toEqual([expect.stringMatching(/^TOO_LARGE: big is over 100 MB/), "No files."]);
});

const Path = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 });
const Move = fc.record({
  path: Path,
  make: fc.constantFrom("file", "file", "script", "folder", "link", "nothing"),
  text: fc.constantFrom("a", "b", ".."),
});

function play(top, { path, make, text }) {
  for (let depth = 1; depth < path.length; depth++) {
    const folder = join(top, ...path.slice(0, depth));
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
  }
  const place = join(top, ...path);
  rmSync(place, { recursive: true, force: true });
  if (make === "folder") mkdirSync(place);
  if (make === "link") symlinkSync(text, place);
  if (make === "file" || make === "script") writeFileSync(place, text);
  if (make === "script") chmodSync(place, 0o750);
}

test("the history up to any step gives exactly the files of that step, whatever the folder held before", async () => {
  const change = tool({
    name: "change",
    effect: "workspace",
    run(moves, { workspace }) {
      for (const move of moves) play(workspace.folder, move);
      return contents(workspace.folder);
    },
  });
  const work = task({
    name: "work",
    run: (steps, ctx) => Promise.all(steps.map((moves, n) => ctx.call(`change ${n}`, change, moves))),
  });
  const runtime = await open({ store: scratch(), tasks: [work] });
  const mirror = new Mirror(join(scratch(), "files"), "own");
  const holds = async (steps) => {
    const events = await runtime.events((await runtime.run(work, steps)).id);
    const ends = events.filter(({ type }) => type === "step.ended");
    expect(ends.map(({ status }) => status)).toEqual(steps.map(() => "done"));
    for (const { seq, payload } of ends.reverse()) {
      await mirror.restore(
        await Snapshot.load(runtime.files, fold(events.slice(0, seq)).checkpoint),
        new AbortController().signal,
      );
      expect(contents(mirror.folder)).toEqual(payload);
    }
  };
  await fc
    .assert(fc.asyncProperty(fc.array(fc.array(Move, { maxLength: 4 }), { maxLength: 6 }), holds), {
      seed: 11,
      numRuns: 60,
    })
    .finally(() => runtime.close());
});
