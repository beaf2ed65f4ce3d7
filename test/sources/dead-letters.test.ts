import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { task } from "loopwright";
import { folder } from "loopwright/sources";
import { expect, test } from "vitest";
import { z } from "zod";
import { deadLetterCounts, deadLetters, MAX_LETTERS, settleLetters } from "../../src/sources/dead-letters.js";
import { rig, scratch } from "../support/rig.js";
import { served } from "../support/service.js";
import { anything, byHand, bytesIn, idsIn, lettersOf, orders, when } from "./rig.js";

test("a bad row is a dead letter that blocks nothing, is stored once across a restart, and goes when the file is mended", async () => {
  const path = scratch();
  const loops = [{ loop: orders, sources: [folder({ path })] }];
  writeFileSync(
    join(path, "a.jsonl"),
    '{"id":"A","cents":1}\n{"id":"B","cents":"two"}\n{"id":"A","cents":9}\n{"id":\n',
  );
  writeFileSync(join(path, "b.json"), "{");
  const first = await served(loops);
  const letters = await when(
    () => lettersOf(first),
    (all) => all.length === 4,
  );
  expect(Object.fromEntries(letters.map(({ what, message }) => [what, message]))).toEqual({
    "a.jsonl, row 2": expect.stringContaining("cents"),
    "a.jsonl, row 3": expect.stringContaining("already exists with other input"),
    "a.jsonl, row 4": expect.stringContaining("not valid JSON"),
    "b.json": expect.stringContaining("not valid JSON"),
  });
  await first.admin.when("orders/A", "done");
  await first.service.close();

  writeFileSync(join(path, "c.json"), '{"id":"C","cents":3}');
  const second = await served(loops, { store: first.store });
  await second.admin.when("orders/C", "done");
  expect(await lettersOf(second)).toEqual(letters);
  writeFileSync(join(path, "a.jsonl"), '{"id":"A","cents":1}\n{"id":"B","cents":2}\n');
  const [left] = await when(
    () => lettersOf(second),
    (all) => all.length === 1,
  );
  await second.admin.when("orders/B", "done");
  rmSync(join(path, "b.json"));
  expect(await second.approver.post(`/api/dead-letters/${left.id}/retry`)).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringContaining("no longer there") } },
  });
});

test("a message whose map threw is retried with the mended code, by an approver and not by a viewer", async () => {
  const broken = byHand({
    map(data) {
      if (!data.order) throw new Error("no order");
      return { item: data.order };
    },
  });
  const first = await served([{ loop: orders, sources: [broken] }]);
  const data = [{ order: { id: "A", cents: 1 } }, { sale: { id: "B", cents: 2 } }];
  for (const _ of [1, 2]) await broken.take({ key: "m1", data });
  const [letter, ...others] = await lettersOf(first);
  expect([letter, others]).toMatchObject([
    { task: "orders", source: "hand", what: "m1, row 2", excerpt: '{"sale":{"id":"B","cents":2}}', retriable: true },
    [],
  ]);
  const retry = `/api/dead-letters/${letter.id}/retry`;
  expect((await first.viewer.post(retry)).status).toBe(403);
  expect((await first.approver.post(retry)).body.problems).toMatchObject([{ row: 2, message: /no order/ }]);
  expect(await lettersOf(first)).toEqual([letter]);
  await first.service.close();

  const mended = byHand({ map: (each) => ({ item: each.order ?? each.sale }) });
  const second = await served([{ loop: orders, sources: [mended] }], { store: first.store });
  expect((await second.approver.post(retry)).body).toEqual({ runs: [{ id: "orders/B", as: "new" }], problems: [] });
  expect([await lettersOf(second), (await second.approver.post(retry)).status]).toEqual([[], 404]);
});

test("only an admin discards a letter, and it does not come back when the same is seen again", async () => {
  const source = byHand();
  const it = await served([{ loop: orders, sources: [source] }]);
  await source.take({ data: [{ id: "bad" }] });
  await source.take({ data: [{ id: "A", cents: 1 }, { id: "bad" }] });
  const [{ id }, ...others] = await lettersOf(it);
  expect(others).toEqual([]);
  expect((await it.approver.call("DELETE", `/api/dead-letters/${id}`)).status).toBe(403);
  expect((await it.admin.call("DELETE", `/api/dead-letters/${id}`)).status).toBe(200);
  await source.take({ data: [{ id: "bad" }] });
  expect([await lettersOf(it), await idsIn(it)]).toEqual([[], ["orders/A"]]);
  expect((await it.admin.call("DELETE", `/api/dead-letters/${id}`)).status).toBe(404);
});

test("secrets in a dead letter are readable in no store, log or reply, even where the text is not JSON", async () => {
  const source = byHand();
  const it = await served([{ loop: orders, sources: [source] }], { detail: "debug", secrets: { fields: ["pin"] } });
  await source.take({ data: { id: "A", password: "hunter2-hunter2" } });
  const text = '{"note":"keep me", "user":{"api_key": "sk-live-abcdef", pin: 987654, "password":"cut-off-her';
  await source.take({ unreadable: 'Unexpected token, ..."sk-live-ab"... is not valid JSON', text });
  await source.take({ unreadable: "No.", text: '{"url":"https://shop.test/a?token=tok-in-a-url&b=1" oops' });
  const letters = await lettersOf(it);
  expect(letters.map(({ retriable }) => retriable)).toEqual([true, false, false]);
  expect(letters[1].excerpt).toContain("keep me");
  const replies = await Promise.all(letters.map(({ id }) => it.admin.post(`/api/dead-letters/${id}/retry`)));
  expect(replies.map(({ status }) => status)).toEqual([200, 409, 409]);
  const everything = JSON.stringify([letters, replies.map(({ body }) => body), it.logged]) + bytesIn(it.store);
  expect(everything.match(/hunter2|sk-live|987654|cut-off-her|tok-in-a-url/g)).toBeNull();
});

test("letters are paged across loops and filtered by loop, and one message makes at most 101", async () => {
  const other = task({ name: "other", input: z.number(), run: async () => 1 });
  const [one, two] = [byHand(), byHand()];
  const it = await served([
    { loop: orders, sources: [one] },
    { loop: other, sources: [two] },
  ]);
  await one.take({ key: "many", data: Array.from({ length: 300 }, (_, id) => ({ id })) });
  await two.take({ data: "text" });
  const seen = [];
  for (let after = ""; after !== null; ) {
    const { body } = await it.viewer.get(`/api/dead-letters?limit=40${after && `&after=${after}`}`);
    seen.push(...body.deadLetters);
    after = body.next;
  }
  expect(new Set(seen.map(({ id }) => id)).size).toBe(102);
  expect(seen.findLast((letter) => letter.task === "orders").message).toBe("It has 200 more problems.");
  expect((await it.viewer.get("/api/dead-letters?task=other")).body.deadLetters).toHaveLength(1);
});

const draft = (identity) => ({ identity, write: async () => ({ what: identity, message: "bad" }) });
const from = (origin, at = 1) => ({ task: "orders", source: "test", origin, at });

test("past the bound, the oldest letters make way and are counted", async () => {
  const runtime = await rig().deploy();
  await settleLetters(
    runtime,
    from("old"),
    Array.from({ length: MAX_LETTERS }, (_, n) => draft(`old ${n}`)),
  );
  await settleLetters(runtime, from("new", 20_000), [draft("new 1"), draft("new 2")]);
  const kept = (await deadLetters(runtime)).map(({ what }) => what);
  expect([kept.length, kept[0], kept.at(-1)]).toEqual([MAX_LETTERS, "old 2", "new 2"]);
  expect(await deadLetterCounts(runtime)).toEqual([{ task: "orders", letters: MAX_LETTERS, dropped: 2 }]);
});

test("whatever two servers settle at once, each file has the letters of its last reading, and the count is right", async () => {
  const store = scratch();
  const runtimes = [await rig({ store }).deploy(), await rig({ store }).deploy()];
  const expected = new Map();
  const readings = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.uniqueArray(fc.nat(4)));
  const property = fc.asyncProperty(readings, async (files) => {
    const settling = Object.entries(files).flatMap(([file, rows]) => {
      const names = rows.map((row) => `${file}${row}`);
      expected.set(file, names);
      return runtimes.map((runtime) => settleLetters(runtime, from(file), names.map(draft)));
    });
    await Promise.all(settling);
    const all = [...expected.values()].flat().sort();
    expect((await deadLetters(runtimes[0])).map(({ what }) => what).sort()).toEqual(all);
    expect((await deadLetterCounts(runtimes[1]))[0]?.letters ?? 0).toBe(all.length);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});

test("an item with a secret and no id has one run, whether it comes by a retry or from its source again", async () => {
  let isBroken = true;
  const source = byHand({ map: (item) => (isBroken && item.password ? { wrong: item } : { item }) });
  const it = await served([{ loop: anything, sources: [source] }]);
  const data = [{ user: "a" }, { user: "b", password: "hunter2-hunter2" }];
  await source.take({ data });
  const [{ id, message }] = await lettersOf(it);
  expect(message).toContain("map must give { item }");
  isBroken = false;
  await it.approver.post(`/api/dead-letters/${id}/retry`);
  expect((await source.take({ data })).runs.map(({ as }) => as)).toEqual(["known", "known"]);
});
