import fc from "fast-check";
import { testClock } from "loopwright/testing";
import { Vault } from "../../src/journal/secrets.js";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import { EmbeddedEngine } from "../../src/runtime/embedded-engine.js";
import { Runtime } from "../../src/runtime/runtime.js";
import { gate } from "./rig.js";

export const never = () => new Promise(() => {});

function randomFrom(seed) {
  const values = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 499 });
  let index = 0;
  return () => values[index++ % values.length] / 1e6;
}

/** Everything outside the process. It outlives crashes, and its payment system does not remember keys. */
export function newWorld(seed) {
  return {
    random: randomFrom(seed),
    clock: testClock(),
    effects: [],
    synced: new Set(),
    faults: [],
    modelCalls: 0,
    winners: new Set(),
    boundaries: 0,
  };
}

/** One process. It dies at the world's nth boundary: before or after any event is stored, or any effect happens. */
export async function boot(world, folder, crashAt, define) {
  const crashed = gate();
  let dead = false;
  const dies = () => {
    if (!dead && crashAt.includes(++world.boundaries)) {
      dead = true;
      crashed.open("crashed");
    }
    return dead;
  };
  const real = await openSqliteStore(folder, { newId: "simulated" });
  const guarded = Object.entries(real).map(([name, value]) => [
    name,
    typeof value === "function" ? (...args) => (dead ? never() : value(...args)) : value,
  ]);
  const store = Object.fromEntries(guarded);
  store.append = async (fence, writes, sync) => {
    // Events are grouped by timing, so a crash may leave any prefix of a batch, short of parting a chain.
    const cut = writes.findIndex((write) => !write.chained && dies());
    if (cut === 0) return never();
    const result = await real.append(fence, cut < 0 ? writes : writes.slice(0, cut), sync);
    if (sync) for (const [index, seq] of result.seqs.entries()) if (seq) world.synced.add(writes[index].event.key);
    return dies() ? never() : result;
  };
  const perform = async (name, key) => {
    if (dies()) return never();
    if (!world.synced.has(key)) world.faults.push(`${name} ran before its intent was synced`);
    world.effects.push({ name, key });
    return dies() ? never() : undefined;
  };
  const tasks = define(world, perform, () => dead);
  const { clock, random } = world;
  let engine: EmbeddedEngine;
  const engineFor = (hooks) => {
    engine = new EmbeddedEngine({ store, clock, concurrency: 4, lock: () => () => {} }, hooks);
    return engine;
  };
  const parts = {
    store,
    vault: new Vault(store, () => "key"),
    clock,
    random,
    newId: () => "id",
    dryRun: false,
    patienceMs: 60_000,
    engineFor,
  };
  const runtime = new Runtime(parts, tasks, true);
  const bury = async () => {
    void engine.close();
    await real.close();
  };
  return { runtime, main: tasks[0], crashed: crashed.opened, bury };
}
