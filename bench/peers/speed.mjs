// Takes the samples of speed: every cell once, in turn, and then again for each repeat.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { inFolder } from "./child.mjs";
import { cellsOf, SCENARIOS, WARM_UP } from "./scenarios.mjs";

/** A database counts by its pages, as if its write-ahead log had been folded in. Any other file counts by its size. */
function storedBytes(folder) {
  let bytes = 0;
  for (const name of readdirSync(folder, { recursive: true })) {
    const path = join(folder, name);
    if (/-(wal|shm)$/.test(name) || !statSync(path).isFile()) continue;
    if (existsSync(`${path}-wal`)) {
      const db = new Database(path, { readonly: true });
      bytes += db.pragma("page_count", { simple: true }) * db.pragma("page_size", { simple: true });
      db.close();
    } else bytes += statSync(path).size;
  }
  return bytes;
}

function checkWork(name, sample, { runs, steps }) {
  const due = { modelCalls: runs * (steps + 1), toolCalls: runs * steps, resultsShown: runs * steps, answers: runs };
  for (const [what, count] of Object.entries(due))
    if (sample[what] !== count) throw new Error(`${name} did other work: ${what} is ${sample[what]}, not ${count}.`);
}

function sampleRuns({ name, scenario, limitMs }) {
  const { runs, steps } = SCENARIOS[scenario];
  return inFolder(async (folder, start) => {
    const child = start("timed-process.mjs", { name, runs, steps, limitMs, warmUp: WARM_UP });
    await child.next();
    const before = storedBytes(folder);
    child.send("go");
    const sample = await child.next();
    if (sample.stopped) return sample;
    checkWork(name, sample, { runs, steps });
    return { ...sample, storedBytes: storedBytes(folder) - before };
  });
}

const sampleImport = ({ name, alone }) => inFolder((_, start) => start("import-process.mjs", { name, alone }).next());

/** Gives the cells, each with its `samples`. */
export async function measure(choice) {
  const cells = cellsOf(choice).map((cell) => ({ ...cell, samples: [] }));
  for (let repeat = 0; repeat < choice.repeats; repeat++)
    for (const cell of cells) {
      if (repeat >= cell.repeats || cell.samples[0]?.stopped) continue;
      const began = performance.now();
      const sample = await (cell.scenario === "import" ? sampleImport(cell) : sampleRuns(cell));
      cell.samples.push(sample);
      const took = `${Math.round(sample.ms)} ms timed, ${Math.round(performance.now() - began)} ms in all`;
      console.error(
        `Repeat ${repeat + 1}, ${cell.scenario}, ${cell.name}${cell.alone ? " alone" : ""}: ${took}${sample.stopped ? ", stopped" : ""}`,
      );
    }
  return cells;
}
