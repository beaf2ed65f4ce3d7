// Measures a fleet: take-over, scaling, the cost of waiting runs, waking, and what a step costs PostgreSQL.
// It makes a PostgreSQL cluster of its own with default settings, and needs Linux.
// Usage: npm run bench:fleet [-- take-over scaling waiting=100000 cost]
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { cpus, tmpdir } from "node:os";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { open } from "../dist/index.js";
import { sql, startCluster } from "../test/support/cluster.mjs";
import bench from "./fleet-loops.mjs";

const local = (path) => fileURLToPath(new URL(path, import.meta.url));
const share = (values, part) => values.toSorted((a, b) => a - b)[Math.floor(values.length * part)];
const round = (value, digits = 1) => Number(value.toFixed(digits));
const MODEL_MS = 200;
const TELL_MEMORY = `data:text/javascript,process.on("SIGUSR2",()=>{gc();process.stdout.write(JSON.stringify(process.memoryUsage()))})`;

/** A model that takes 200 ms, and the outside system of the tool `call`, which leaves a run named `hang…` waiting. */
const calls = new EventEmitter();
const server = createServer(async (request, response) => {
  const body = await text(request).catch(() => "");
  if (request.url === "/call") {
    const [pid, run] = body.split(" ");
    calls.emit(run, Number(pid));
    return run.startsWith("hang") ? undefined : response.end("ok");
  }
  await delay(MODEL_MS);
  const choices = [{ index: 0, delta: { content: "Done." }, finish_reason: "stop" }];
  const chunk = { id: "c", model: "slow", choices, usage: { prompt_tokens: 100, completion_tokens: 2 } };
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const cluster = await startCluster();

async function startWorker(store, slots) {
  const args = ["worker", local("fleet-loops.mjs"), "--concurrency", slots, "--json", "--quiet"];
  const child = spawn(
    process.execPath,
    ["--expose-gc", "--import", TELL_MEMORY, local("../dist/cli/main.js"), ...args],
    {
      cwd: tmpdir(),
      env: { LOOPWRIGHT_STORE: store, BENCH_URL: `http://127.0.0.1:${server.address().port}` },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const [first] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  if (!Buffer.isBuffer(first)) throw new Error("A worker did not start.");
  return child;
}

/** Gives `work` a new store, with workers and a runtime that executes nothing. */
async function withFleet(count, slots, work) {
  const store = await cluster.database();
  const [runtime, workers] = [await open({ store, paused: true }), []];
  const hire = async () => workers[workers.push(await startWorker(store, slots)) - 1];
  try {
    for (let n = 0; n < count; n++) await hire();
    return await work({ store, runtime, workers, hire });
  } finally {
    for (const worker of workers) worker.kill("SIGKILL");
    await runtime.close();
  }
}

async function startMany(runtime, count, input) {
  for (let left = count; left > 0; left -= 1000)
    await Promise.all(Array.from({ length: Math.min(left, 1000) }, () => runtime.start(bench, input)));
}

async function untilIdle(runtime) {
  const has = async (status) => (await runtime.runs({ status, limit: 1 })).length > 0;
  while ((await has("queued")) || (await has("running"))) await delay(100);
  const odd = (await runtime.stats()).find(({ status, reason }) => status !== "done" && reason !== "approval");
  if (odd) throw new Error(`Some runs went wrong: ${JSON.stringify(odd)}`);
}

/** Queues the runs while none may begin, and gives the seconds from then until the last has ended. */
async function timed(runtime, count, input) {
  await runtime.holding(bench.name, () => startMany(runtime, count, input));
  const began = performance.now();
  await untilIdle(runtime);
  return (performance.now() - began) / 1000;
}

function takeOver() {
  return withFleet(2, 8, async ({ runtime, workers, hire }) => {
    const seconds = [];
    for (let n = 0; n < 5; n++) {
      const id = `hang${n}`;
      const [[pid]] = await Promise.all([once(calls, id), runtime.start(bench, { calls: {} }, { id })]);
      // At different points between two heartbeats.
      await delay(400 * n);
      const began = performance.now();
      workers.find((worker) => worker.pid === pid).kill("SIGKILL");
      await once(calls, id);
      seconds.push((performance.now() - began) / 1000);
      await runtime.cancel(id);
      await hire();
    }
    return [{ kills: 5, "median s": round(share(seconds, 0.5)), "longest s": round(Math.max(...seconds)) }];
  });
}

async function scaling(slots = 8) {
  const rows = [];
  for (const count of [1, 3]) {
    const [runs, input] = [count * slots * 25, { thinks: 3 }];
    const seconds = await withFleet(count, slots, async ({ runtime }) => {
      await timed(runtime, runs / 5, input);
      return timed(runtime, runs, input);
    });
    const rate = runs / seconds;
    rows.push({
      workers: count,
      slots,
      runs,
      "runs/s": round(rate),
      times: round(rate / (rows[0]?.["runs/s"] ?? rate), 2),
    });
  }
  return rows;
}

async function memoryOf(worker) {
  await delay(2000);
  worker.kill("SIGUSR2");
  const { heapUsed, rss } = JSON.parse((await once(worker.stdout, "data"))[0]);
  return { "heap MB": round(heapUsed / 2 ** 20), "resident MB": round(rss / 2 ** 20) };
}

/** From before an answer is sent until the approved tool's call arrives, one run at a time. */
async function wakings(runtime) {
  const times = [];
  for (const { id, run } of await runtime.requests({ limit: 200 })) {
    const began = performance.now();
    await Promise.all([once(calls, run), runtime.approve(id)]);
    times.push(performance.now() - began);
    await delay(20);
  }
  await untilIdle(runtime);
  return { "wake median ms": round(share(times, 0.5)), "wake p95 ms": round(share(times, 0.95)) };
}

function waiting(count = 100_000) {
  return withFleet(1, 32, async ({ runtime, workers: [worker], hire }) => {
    const input = { calls: { ask: true } };
    // These warm the worker up, and are all answered before it is measured.
    await timed(runtime, 200, input);
    const few = await wakings(runtime);
    const rows = [{ waiting: 0, worker: "warm", ...(await memoryOf(worker)), ...few }];
    await timed(runtime, count, input);
    rows.push({
      waiting: count,
      worker: "executed them all",
      ...(await memoryOf(worker)),
      ...(await wakings(runtime)),
    });
    rows.push({ waiting: count - 200, worker: "new", ...(await memoryOf(await hire())) });
    return rows;
  });
}

/** Of a process and its children, living and dead. Linux counts in hundredths of a second. */
function cpuMs(pid) {
  const read = (file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "utf8");
    } catch {
      return "";
    }
  };
  const own = read("stat").split(") ").at(-1).split(" ").slice(11, 15);
  const children = read(`task/${pid}/children`).split(" ").filter(Boolean);
  return [...own.map((ticks) => ticks * 10), ...children.map(cpuMs)].reduce((sum, ms) => sum + ms, 0);
}

async function meters(store, worker) {
  const [row] = await sql(
    store,
    `SELECT pg_current_xact_id()::text::float8 AS "write transactions", (pg_current_wal_insert_lsn() - '0/0')::float8 AS "WAL bytes",
     (SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_stat_user_tables WHERE schemaname = 'loopwright') AS "stored bytes"`,
  );
  return { ...row, "PostgreSQL CPU ms": cpuMs(cluster.pid), "worker CPU ms": cpuMs(worker.pid) };
}

/** A run with no steps gives the cost of a run, which is taken off that of a run with steps. */
function cost(runs = 2000) {
  return withFleet(1, 32, async ({ store, runtime, workers: [worker] }) => {
    await timed(runtime, 200, { steps: 5, effects: 5 });
    const kinds = [
      ["a run", {}, 1],
      ["a step of 1 KB", { steps: 10 }, 10],
      ["an effect of 1 KB", { effects: 10 }, 10],
      ["a model's turn", { thinks: 1 }, 1],
    ];
    const rows = [];
    let base;
    for (const [of, input, times] of kinds) {
      const before = await meters(store, worker);
      const seconds = await timed(runtime, runs, input);
      const used = Object.entries(await meters(store, worker)).map(([name, value]) => [
        name,
        (value - before[name]) / runs,
      ]);
      const each = used.map(([name, value]) => [
        name,
        round((value - (base?.[name] ?? 0)) / times, name.endsWith("bytes") ? 0 : 2),
      ]);
      base ??= Object.fromEntries(used);
      rows.push({ of, ...Object.fromEntries(each), "done a second": round((runs * times) / seconds, 0) });
    }
    return rows;
  });
}

const PARTS = { "take-over": takeOver, scaling, waiting, cost };
try {
  const [{ server_version: version }] = await sql(cluster.urlOf("postgres"), "SHOW server_version");
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, PostgreSQL ${version}`);
  for (const asked of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
    const [name, size] = asked.split("=");
    if (!Object.hasOwn(PARTS, name))
      throw new Error(`There is no part "${name}". Give any of: ${Object.keys(PARTS).join(", ")}.`);
    console.log(name);
    console.table(await PARTS[name](size && Number(size)));
  }
} finally {
  server.close().closeAllConnections();
  await cluster.remove();
}
