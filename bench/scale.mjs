// What must not grow with a run's length or a store's size: resuming, starting, memory and the write-ahead log.
// Usage: npm run bench:scale [-- resume waiting help soak]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const local = (path) => fileURLToPath(new URL(path, import.meta.url));
const root = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
/** With no variables, since some, such as extra certificates, slow every start of Node.js. */
const node = (...args) => execFileSync(process.execPath, args, { encoding: "utf8", env: {} });
/** Each job has a process of its own, so nothing is warm. */
const job = (...args) => JSON.parse(node("--expose-gc", local("scale-jobs.mjs"), ...args.map(String)));

function spread(values, unit) {
  const sorted = values.map(Math.round).toSorted((a, b) => a - b);
  return `${sorted[sorted.length >> 1]} ${unit} (${sorted[0]}–${sorted.at(-1)})`;
}

function table(head, rows) {
  console.log([head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n"), "\n");
}

function resume() {
  const rows = [
    ["agent", "Model calls, each with a tool call"],
    ["task", "Tool calls by a task"],
  ].map(([kind, words]) => {
    const [store, copy] = [join(root, kind), join(root, "copy")];
    const { events } = job("suspend", store, kind, 10_000);
    const times = Array.from({ length: 5 }, () => {
      rmSync(copy, { recursive: true, force: true });
      cpSync(store, copy, { recursive: true });
      return job("resume", copy, kind, 10_000).ms;
    });
    return [words, events, spread(times, "ms")];
  });
  table(["10,000 steps", "Events", "From opening the store to the run's end"], rows);
}

function waiting() {
  const sizes = [0, 100_000];
  for (const size of sizes) assert.equal(job("park", join(root, `waiting-${size}`), size).waiting, size);
  const starts = Array.from({ length: 11 }, () => sizes.map((size) => job("start", join(root, `waiting-${size}`))));
  const column = (place, field, unit) =>
    spread(
      starts.map((each) => each[place][field]),
      unit,
    );
  table(
    ["Waiting runs", "Open, and finish a new run", "Heap", "Resident"],
    sizes.map((size, place) => [
      size,
      column(place, "ms", "ms"),
      column(place, "heapMb", "MB"),
      column(place, "rssMb", "MB"),
    ]),
  );
}

function help() {
  const commands = {
    "`loopwright --help`": [local("../dist/cli/main.js"), "--help"],
    "Node.js, with no program": ["-e", ""],
  };
  const time = (args) => {
    const began = performance.now();
    node(...args);
    return performance.now() - began;
  };
  const rounds = Array.from({ length: 21 }, () => Object.values(commands).map(time));
  table(
    ["Command", "Time"],
    Object.keys(commands).map((name, place) => [
      name,
      spread(
        rounds.map((each) => each[place]),
        "ms",
      ),
    ]),
  );
}

function soak() {
  const samples = job("soak", join(root, "soak"), 100_000);
  table(
    ["Runs so far", "Runs a second", "Heap, MB", "Resident, MB", "Largest log, MB"],
    samples.map(({ runs, perSecond, heapMb, rssMb, walMb }) => [
      runs,
      Math.round(perSecond),
      heapMb.toFixed(1),
      Math.round(rssMb),
      walMb.toFixed(1),
    ]),
  );
}

const parts = { resume, waiting, help, soak };
try {
  const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
  for (const name of asked) assert(Object.hasOwn(parts, name), `Choose among ${Object.keys(parts).join(", ")}.`);
  console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}. Medians, with the range.\n`);
  for (const name of asked) parts[name]();
} finally {
  rmSync(root, { recursive: true, force: true });
}
