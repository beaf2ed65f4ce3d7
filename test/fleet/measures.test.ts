import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/runtime/clock.js";
import { toMs } from "../../src/runtime/definition.js";
import { Meter } from "../../src/supervisor/measures/meter.js";
import { stepping } from "../measures/loops.js";
import { meterSuite } from "../measures/meter-suite.js";
import { opened } from "../support/fleet.js";
import { testPostgres } from "../support/postgres.js";

const postgres = testPostgres();

/** PostgreSQL's timers keep real time, so this one runs, and can be put forward. */
function clockAhead() {
  let aheadMs = 0;
  return {
    ...systemClock,
    now: () => Date.now() + aheadMs,
    advance(duration) {
      aheadMs += toMs(duration, "advance");
    },
  };
}

meterSuite("PostgreSQL", () => postgres.database(), clockAhead);

test("a transaction that commits late is counted, and holds no other up meanwhile", async () => {
  const store = await postgres.database();
  const runtime = await opened(store, [stepping]);
  const meter = new Meter(await opened(store));
  await meter.refresh();
  const slow = new pg.Client(store);
  await slow.connect();
  onTestFinished(() => slow.end());
  const at = Date.now();
  await slow.query(`BEGIN; SET search_path = loopwright;
    WITH made AS (INSERT INTO runs (id, task, status, epoch, seq, lap_seq, rounds, turns, tokens, micro_usd, created_at, updated_at)
      VALUES ('slow', 'slow', 'waiting', 0, 1, 1, 0, 0, 0, 0, ${at}, ${at}) RETURNING no)
    INSERT INTO events SELECT no, 1, 1, 'run.created', '', ${at}, '{"task":"slow"}' FROM made`);
  const started = () => meter.refresh().then(() => meter.measures().map(({ name, started }) => `${name} ${started}`));
  for (const count of [1, 2]) {
    await runtime.run(stepping, 1);
    expect(await started()).toEqual([`stepping ${count}`]);
  }
  await slow.query("COMMIT");
  expect(await started()).toEqual(["slow 1", "stepping 2"]);
  expect(await started()).toEqual(["slow 1", "stepping 2"]);
});

test("a meter that begins in the thick of two workers' runs counts each of them once", async () => {
  const store = await postgres.database();
  const workers = [await opened(store, [stepping]), await opened(store, [stepping])];
  let over = false;
  const runs = Array.from({ length: 60 }, (_, n) => workers[n % 2].run(stepping, 4));
  const all = Promise.all(runs).finally(() => {
    over = true;
  });
  await Promise.race(runs);
  const meter = new Meter(workers[0]);
  while (!over) await meter.refresh();
  await all.then(() => meter.refresh());
  expect(meter.measures()).toMatchObject([{ started: 60, calls: 60, steps: { count: 60, mean: 4, max: 4 } }]);
});
