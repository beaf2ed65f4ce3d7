import { setTimeout as delay } from "node:timers/promises";
import { task } from "loopwright";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { opened } from "../support/fleet.js";
import { testPostgres } from "../support/postgres.js";
import { counts, payer, supervise, times } from "../switches/rig.js";

const postgres = testPostgres();
/** Longer than any worker goes without reading the switches. */
const heard = () => delay(2000);

async function fleet(loop) {
  const store = await postgres.database();
  const workers = await times(2, () => opened(store, [loop], { concurrency: 4 }));
  return { workers, runtime: await opened(store) };
}

test("a fleet holds a paused loop but for probes, escalates nothing, and then pays each once", async () => {
  const { loop, gateway } = payer({ retry: { attempts: 2, delay: "10ms" } });
  const { runtime, workers } = await fleet(loop);
  const name = { kind: "intake", target: "payer" };
  const onlooker = task({ name: "other", run: async () => {} });
  gateway.down = true;
  await supervise(runtime, { ...name, to: "paused" });
  await heard();
  await times(30, (n) => workers[0].start(loop, `${n}`));
  await workers[0].drain();
  expect((await workers[1].run(onlooker, undefined)).status).toBe("done");
  expect([await counts(runtime, "payer"), gateway.calls]).toEqual([{ queued: 30 }, 0]);

  const began = Date.now();
  await supervise(runtime, { ...name, to: "paused", probe: { every: "1s" } });
  await until(() => gateway.calls >= 4);
  expect(gateway.calls).toBeLessThanOrEqual((2 * (Date.now() - began)) / 1000);
  gateway.down = false;
  await supervise(runtime, { ...name, to: "normal" });
  await until(async () => (await counts(runtime, "payer")).done === 30);
  expect([gateway.paid.length, new Set(gateway.paid).size]).toEqual([30, 30]);
  expect((await runtime.switches.history()).map(({ id }) => id)).toEqual([3, 2, 1]);
});

test("a fleet keeps to a switch's concurrency, and wakes the runs that waited for a tool", async () => {
  let [now, peak] = [0, 0];
  const { loop } = payer({
    async run() {
      peak = Math.max(peak, ++now);
      await until(() => peak >= 3);
      await delay(10);
      now--;
    },
  });
  const { runtime, workers } = await fleet(loop);
  await Promise.all([
    workers[0].switches.set({ kind: "tool", target: "pay", to: "off" }),
    workers[1].switches.set({ kind: "concurrency", target: "payer", to: 3 }),
  ]);
  await heard();
  await times(20, (n) => workers[0].start(loop, `${n}`));
  await until(async () => (await counts(runtime, "payer")).switched_off === 20);
  await runtime.switches.release({ kind: "tool", target: "pay" });
  await until(async () => (await counts(runtime, "payer")).done === 20);
  expect(peak).toBe(3);
});
