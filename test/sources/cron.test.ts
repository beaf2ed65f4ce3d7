import fc from "fast-check";
import { recipe, task } from "loopwright";
import { cron } from "loopwright/sources";
import { testClock } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { until } from "../support/command.js";
import { scratch } from "../support/rig.js";
import { served } from "../support/service.js";
import { anything, idsIn, lettersOf, orders, stateOf } from "./rig.js";

/** A server with a schedule, whose clock the test sets. `at` comes back once the schedule has seen that time. */
async function scheduled(start, options, { loop = anything, ...more } = {}) {
  let [time, seen, wake] = [Date.parse(start), undefined, () => {}];
  const clock = { now: () => time, timer: () => () => {} };
  const real = cron({ timeZone: "UTC", ...options });
  const source = {
    ...real,
    async open(inlet) {
      const feed = await real.open(inlet);
      wake = inlet.wake;
      const look = async (room) => {
        const began = time;
        const next = await feed.look(room);
        seen = began;
        return next;
      };
      return { look };
    },
  };
  const it = await served([{ loop: loop as never, sources: [source] }], {
    clock,
    worker: false,
    detail: "business",
    ...more,
  });
  const at = async (moment) => {
    [time, seen] = [new Date(moment).getTime(), undefined];
    wake();
    while (seen !== time) await new Promise(setImmediate);
  };
  await at(start);
  const ticks = async () => (await idsIn(it)).map((id) => id.split("/").at(-1));
  const walk = async (to, minutes = 15) => {
    while (time < Date.parse(to)) await at(time + minutes * 60_000);
  };
  return { ...it, at, walk, ticks };
}

test("a tick comes by the runtime's clock, in its time zone, and the next is shown", async () => {
  const clock = testClock("2026-06-15T22:59:00Z");
  const sources = [cron({ name: "morning", schedule: "0 7 * * *", timeZone: "Asia/Shanghai" })];
  const it = await served([{ loop: anything, sources }], { clock });
  await until(async () => (await stateOf(it)).nextAt === Date.parse("2026-06-15T23:00:00Z"));
  clock.advance("1m");
  const { result } = await it.admin.when("anything/morning/2026-06-15T23:00:00Z", "done");
  expect(result).toEqual({ at: "2026-06-15T23:00:00Z", date: "2026-06-16" });
});

test("G7: a tick that meets a restart fires once", async () => {
  const daily = { schedule: "0 9 * * *" };
  const first = await scheduled("2026-06-16T08:59:00Z", daily);
  await first.at("2026-06-16T09:00:00Z");
  await first.service.close();
  const second = await scheduled("2026-06-16T09:00:00Z", daily, { store: first.store });
  await second.at("2026-06-17T08:59:59Z");
  await second.service.close();
  const third = await scheduled("2026-06-17T09:20:00Z", daily, { store: first.store });
  expect(await third.ticks()).toEqual(["2026-06-16T09:00:00Z", "2026-06-17T09:00:00Z"]);
});

test("G7: two servers on one store fire each tick once, even with clocks that differ", async () => {
  const [store, options] = [scratch(), { schedule: "* * * * *" }];
  const [one, two] = await Promise.all([1, 2].map(() => scheduled("2026-06-16T09:00:30Z", options, { store })));
  for (let minute = 1; minute <= 20; minute++) {
    const now = Date.parse("2026-06-16T09:00:00Z") + minute * 60_000;
    await Promise.all([one.at(now), two.at(minute > 10 ? now - 180_000 : now)]);
  }
  expect([(await one.ticks()).length, await lettersOf(one)]).toEqual([20, []]);
});

test.each([
  ["30 2 * * *", "2026-03-29", ["01:00"]],
  ["30 2 * * *", "2026-10-25", ["00:30"]],
  ["30 2,5 * * *", "2026-03-29", ["01:00", "03:30"]],
  ["30 2,5 * * *", "2026-10-25", ["00:30", "04:30"]],
  ["30 * * * *", "2026-03-29", ["00:30", "01:30", "02:30", "03:30", "04:30"]],
  ["30 * * * *", "2026-10-25", ["00:30", "01:30", "02:30", "03:30", "04:30"]],
])("G7: %s fires once a tick as Berlin's clocks change on %s", async (schedule, day, times) => {
  const it = await scheduled(`${day}T00:00:00Z`, { schedule, timeZone: "Europe/Berlin" });
  await it.walk(`${day}T05:00:00Z`, 5);
  expect(await it.ticks()).toEqual(times.map((time) => `${day}T${time}:00Z`));
});

test("G7: a clock that is set back repeats no tick, and one that was a year ahead does not silence the schedule", async () => {
  const it = await scheduled("2026-06-16T08:45:00Z", { schedule: "0 * * * *" });
  await it.walk("2026-06-16T10:15:00Z");
  await it.at("2026-06-16T08:45:00Z");
  await it.walk("2026-06-16T10:15:00Z");
  await it.at("2027-06-16T10:15:00Z");
  await it.at("2026-06-16T10:30:00Z");
  await it.walk("2026-06-16T11:15:00Z");
  expect(await it.ticks()).toEqual([
    "2026-06-16T09:00:00Z",
    "2026-06-16T10:00:00Z",
    "2027-06-16T10:00:00Z",
    "2026-06-16T11:00:00Z",
  ]);
});

test.each([
  [0, []],
  [undefined, ["09:59:58"]],
  [3, ["09:59:54", "09:59:56", "09:59:58"]],
])("after years away, catchUp %s makes up for the latest ticks only, and says so", async (catchUp, times) => {
  const it = await scheduled("2020-01-01T00:00:01Z", { schedule: "*/2 * 0-9 * * *", catchUp });
  await it.at("2026-06-16T12:00:00Z");
  expect(await it.ticks()).toEqual(times.map((time) => `2026-06-16T${time}Z`));
  expect(JSON.stringify(it.logged)).toContain("Ticks from 2020-01-01T00:00:02Z until");
});

test("with overlap skip, a tick is left out while the last run has not ended", async () => {
  const it = await scheduled("2026-06-16T08:45:00Z", { schedule: "0 * * * *", overlap: "skip" });
  await it.walk("2026-06-16T11:15:00Z");
  await it.runtime.cancel("anything/cron/2026-06-16T09:00:00Z");
  await it.walk("2026-06-16T12:15:00Z");
  expect(await it.ticks()).toEqual(["2026-06-16T09:00:00Z", "2026-06-16T12:00:00Z"]);
});

test("the same input makes a run at each tick, even with an id in it or a reader before it", async () => {
  const read = ({ bytes }) => ({ items: [{ item: JSON.parse(Buffer.from(bytes).toString()) }] });
  for (const loop of [orders, recipe({ task: orders, read })]) {
    const options = { schedule: "0 * * * *", input: { id: "A", cents: 1 } };
    const it = await scheduled("2026-06-16T08:45:00Z", options, { loop });
    await it.walk("2026-06-16T10:15:00Z");
    expect(await idsIn(it)).toEqual(["orders/cron/2026-06-16T09:00:00Z", "orders/cron/2026-06-16T10:00:00Z"]);
  }
});

test("a tick that the task refuses is a dead letter, and the next still comes", async () => {
  const picky = task({ name: "picky", input: z.object({ at: z.string().includes("T10") }), run: async () => 1 });
  const it = await scheduled("2026-06-16T08:45:00Z", { schedule: "0 * * * *" }, { loop: picky });
  await it.walk("2026-06-16T10:15:00Z");
  expect([await it.ticks(), await lettersOf(it)]).toMatchObject([
    ["2026-06-16T10:00:00Z"],
    [{ what: "2026-06-16T09:00:00Z" }],
  ]);
});

test("however the clock jumps, each tick that it passes going forward fires once", async () => {
  const start = Date.parse("2026-06-16T12:00:01Z");
  const jumps = fc.array(fc.integer({ min: -200, max: 200 }), { maxLength: 10 });
  const property = fc.asyncProperty(jumps, async (minutes) => {
    const it = await scheduled(new Date(start).toISOString(), { schedule: "0 * * * *", catchUp: 100 });
    for (const minute of minutes) await it.at(start + minute * 60_000);
    const ticks = await it.ticks();
    for (const [index, minute] of minutes.entries())
      for (let at = (minutes[index - 1] ?? 0) + 1; at <= minute; at++)
        if (at % 60 === 0)
          expect(ticks).toContain(new Date(start - 1000 + at * 60_000).toISOString().replace(".000", ""));
    expect(await lettersOf(it)).toEqual([]);
    await it.service.close();
  });
  await fc.assert(property, { seed: 3, numRuns: 25 });
});

test("a wrong schedule or zone stops the start, with its cause", async () => {
  expect(() => cron({ schedule: "0 9 * * *", timeZone: "Asia/Beijing" })).toThrow(/timeZone such as/);
  expect(() => cron({ schedule: "0 9 * * *" } as never)).toThrow(/timeZone such as/);
  for (const [schedule, cause] of [
    ["0 25 * * *", /25/],
    ["0 0 30 2 *", /never comes/],
    ["daily", /not a schedule/],
  ] as const)
    await expect(served([{ loop: anything, sources: [cron({ schedule, timeZone: "UTC" })] }])).rejects.toThrow(cause);
});
