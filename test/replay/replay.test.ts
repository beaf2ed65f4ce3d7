import { createHash } from "node:crypto";
import fc from "fast-check";
import { agent, graph, model, task, tool } from "loopwright";
import { exportRun, fork, replay } from "loopwright/evals";
import { mcp } from "loopwright/mcp";
import { assertReplays, scriptedModel } from "loopwright/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Pseudonyms, personalIn } from "../../src/evals/replay/pseudonyms.js";
import { PERSONAL_KINDS } from "../../src/harness/personal.js";
import { likenessOf } from "../../src/runtime/likeness.js";
import { oddServer } from "../support/mcp.js";
import { payments, rig, runOnce } from "../support/rig.js";
import { CLAIM, proposing, refundDesk, SILENT } from "./desk.js";

async function recorded(options = {}, changes = {}) {
  const { runtime, outcome } = await runOnce(refundDesk({ model: proposing(), ...changes }).desk, CLAIM);
  expect(outcome.status).toBe("done");
  return exportRun(runtime, "run", options);
}

describe("replay", () => {
  test("passes unchanged code with no model and no effect, and says which steps it did not run", async () => {
    const { desk, paid } = refundDesk();
    expect(await assertReplays(desk, await recorded())).toMatchObject({ difference: null, taken: ["rate"] });
    expect(paid).toEqual([]);
  });

  test.each([
    [
      { instructions: "Propose a refund.\nBe kind." },
      "refund/make 1/turn 1",
      "prompt",
      /- Be brief\.\n {2}\+ Be kind\./,
    ],
    [{ about: "One order." }, "refund/make 1/turn 1", "prompt", /tools\.order\.description/],
    [{ most: 100 }, "refund/check 1/checker 1", "result", /"pass"[\s\S]*"revise"/],
    [{ fee: 30 }, "refund/pay", "call", /cents[\s\S]*500[\s\S]*470/],
    [{ more: { thanks: true } }, "", "result", /thanks/],
    [{ audited: true }, "audit", "new", /The run has "refund" here/],
  ])("names the first step that %j changes", async (change, step, kind, words) => {
    const file = await recorded();
    const { difference, message } = await replay(refundDesk(change).desk, file);
    expect(difference).toMatchObject({ step, kind });
    expect(message).toMatch(words);
    await expect(assertReplays(refundDesk(change).desk, file)).rejects.toMatchObject({ code: "REPLAY_DIFFERS" });
  });

  test("names a step that is no longer asked for", async () => {
    const { difference } = await replay(refundDesk().desk, await recorded({}, { audited: true }));
    expect(difference).toMatchObject({ step: "audit", kind: "missing" });
  });

  test("runs a step's body only when told to, and a checker unless told not to", async () => {
    const file = await recorded();
    const { desk } = refundDesk({ rate: 2, most: 100 });
    expect((await replay(desk, file, { keep: ["checker 1"] })).difference).toBeNull();
    expect((await replay(desk, file, { rerun: ["ra*"] })).difference).toMatchObject({ step: "rate", today: 2 });
    await expect(replay(desk, file, { rerun: ["rat"] })).rejects.toThrow(/no step "rat".*rate/);
  });

  test("follows races, signals, timers, requests and laps, also in a run that is still waiting", async () => {
    const waiter = ({ question = "Go on?", nap = "1h", note = "lap" } = {}) => {
      const asker = task({ name: "asker", run: (_, ctx) => ctx.ask("ask", { summary: question }) });
      return task({
        name: "waiter",
        async run({ lap }, ctx) {
          const first = await Promise.race([ctx.sleep("nap", nap), ctx.waitFor("news")]);
          const [asked] = await Promise.all([
            ctx.try("ask", asker, null, { unless: "stop" }),
            ctx.shared.set("note", "k", note),
          ]);
          return ctx.continueWith({ lap: lap + 1, first, asked: asked.status, at: ctx.now() });
        },
      });
    };
    const { runtime, clock } = await runOnce(waiter(), { lap: 1 });
    await runtime.signal("run", "news", 7);
    await runtime.answer((await runtime.result("run")).requests[0].id, { note: "yes" });
    await runtime.result("run");
    clock.advance("1h");
    await runtime.result("run");
    await runtime.signal("run", "stop");
    await runtime.result("run");
    const file = await exportRun(runtime, "run");
    await assertReplays(waiter(), file);
    const kindOf = async (change) => (await replay(waiter(change), file)).difference;
    expect(await kindOf({ question: "Stop?" })).toMatchObject({ lap: 1, step: "ask/ask", kind: "request" });
    expect(await kindOf({ nap: "2h" })).toMatchObject({ step: "nap", recorded: 3_600_000 });
    expect(await kindOf({ note: "other" })).toMatchObject({ step: "note", today: "other" });
  });

  test("notices a graph's changed condition", async () => {
    const routed = (limit) =>
      graph({
        name: "routed",
        nodes: { weigh: (n) => n * 2, small: () => "small", large: () => "large" },
        edges: [
          { from: "weigh", to: "large", when: ({ outputs }) => outputs.weigh > limit },
          { from: "weigh", to: "small", otherwise: true },
        ],
      });
    const file = await exportRun((await runOnce(routed(5), 4)).runtime, "run");
    await assertReplays(routed(5), file);
    expect((await replay(routed(50), file)).difference).toMatchObject({ step: "after weigh", kind: "result" });
  });

  test("passes a run that failed and was retried, and one whose model fell back", async () => {
    let broken = true;
    const down = scriptedModel([{ error: Object.assign(new Error("no"), { statusCode: 401, isRetryable: false }) }]);
    const writer = agent({ name: "writer", model: model(down, { fallback: scriptedModel(["Hello."]) }) });
    const flaky = task({
      name: "flaky",
      async run(_, ctx) {
        const text = await ctx.call("write", writer, "Greet.");
        return ctx.step("read", () => (broken ? Promise.reject(new Error("down")) : text));
      },
    });
    const { runtime } = await runOnce(flaky);
    await assertReplays(flaky, await exportRun(runtime, "run"));
    broken = false;
    await runtime.retry("run");
    expect((await runtime.result("run")).output).toBe("Hello.");
    await assertReplays(flaky, await exportRun(runtime, "run"));
  });
});

describe("a replay takes from the record", () => {
  test("what an MCP server listed and gave, with the server down", async () => {
    const odd = oddServer();
    const booker = (model) => agent({ name: "booker", model, tools: [mcp({ odd: odd.entry })] });
    const { runtime } = await runOnce(booker(scriptedModel([{ calls: [{ name: "odd__book" }] }, "Done."])), "Go.");
    const file = await exportRun(runtime, "run");
    await runtime.close();
    odd.goDown();
    expect((await assertReplays(booker(SILENT), file)).steps).toBeGreaterThan(4);
    expect([odd.calls(), odd.pids().length]).toEqual([["book"], 1]);
  });

  test("what switches did, and so does a fork past them", async () => {
    const cheap = tool({ name: "cheap", effect: "read", run: () => "cheap" });
    const dear = tool({ name: "dear", effect: "read", fallback: cheap, run: () => "dear" });
    const first = model({ ...scriptedModel([]), modelId: "first" }, { fallback: scriptedModel(["second"]) });
    const writer = agent({ name: "writer", model: first });
    const switched = task({
      name: "switched",
      run: async (_, ctx) => [
        ctx.rulesOnly("mode") ? await ctx.step("rules", () => "rules") : await ctx.step("model", () => "model"),
        await ctx.call("write", writer, "Go."),
        await ctx.call("look", dear, {}),
      ],
    });
    const runtime = await rig().deploy([switched]);
    const switches = [
      { kind: "mode", target: "switched", to: "rules-only" },
      { kind: "model", target: first.name, to: "fallback" },
      { kind: "tool", target: "dear", to: "fallback" },
    ];
    for (const each of switches) await runtime.switches.set(each);
    expect((await runtime.run(switched, null, { id: "run" })).output).toEqual(["rules", "second", "cheap"]);
    await assertReplays(switched, await exportRun(runtime, "run"));
    for (const { kind, target } of switches) await runtime.switches.release({ kind, target });
    const { id } = await fork(runtime, switched, "run", { at: "look" });
    expect((await runtime.result(id)).output).toEqual(["rules", "second", "dear"]);
  });
});

describe("export", () => {
  test("masks personal data, and the fields that it is told to, and the file still replays", async () => {
    const [kept, masked, hidden] = [
      await recorded({ keepPersonal: true }),
      await recorded(),
      await recorded({ hide: ["customer"] }),
    ];
    const holds = (file) =>
      ["1234 5678", "13812345678", "Li.Wei", "李伟"].filter((real) => JSON.stringify(JSON.parse(file)).includes(real));
    expect([holds(kept).length, holds(masked), holds(hidden)]).toEqual([4, ["李伟"], []]);
    for (const file of [kept, masked, hidden]) await assertReplays(refundDesk().desk, file);
    await expect(recorded({ hide: ["custmer"] })).rejects.toThrow(/no text in a field named custmer/);
  });

  test("hides a name beside a phone number, in a nested field, as a model spells it, and that of who decided", async () => {
    const output = z.object({ to: z.object({ street: z.string() }) });
    const { pay } = payments({ approval: true });
    const posting = (model) =>
      task({
        name: "posting",
        async run(order, ctx) {
          await ctx.call("label", agent({ name: "labeller", model, output }), JSON.stringify(order));
          return ctx.call("pay", pay, { id: "A1", cents: 5 });
        },
      });
    const model = scriptedModel(['{"to":{"street":"7 Quay Road\\n\\u671d\\u9633"}}']);
    const order = { buyer: "张三 13812345678, Leeds", to: { street: "7 Quay Road\n朝阳" }, text: "我是张三" };
    const { runtime, outcome } = await runOnce(posting(model), order);
    await runtime.approve(outcome.requests[0].id, { by: "Priya" });
    await runtime.result("run");
    const file = await exportRun(runtime, "run", { hide: ["buyer", "to", "by"] });
    expect(JSON.stringify(JSON.parse(file))).not.toMatch(/张三|13812345678|Leeds|Quay|朝阳|671d|Priya/);
    await assertReplays(posting(SILENT), file);
  });

  test("a number in the code itself is masked too, and does not count as a difference", async () => {
    const own = { instructions: "Name 010-62345678 or help@shop.cn.", hotline: "021-55550000" };
    const file = await recorded({}, { ...own, model: proposing(500, "Call 021-55550000.") });
    expect(file).not.toMatch(/62345678|55550000|help@/);
    await assertReplays(refundDesk(own).desk, file);
  });

  test("holds no secret, even one that came in text before it was known", async () => {
    const login = tool({ name: "login", input: z.object({ password: z.string() }), effect: "read", run: () => "in" });
    const signing = task({
      name: "signing",
      input: z.object({ note: z.string(), api_key: z.string().startsWith("sk-") }),
      run: (_, ctx) => ctx.call("login", login, { password: "correct-horse-battery" }),
    });
    const { runtime, deploy } = await runOnce(signing, {
      note: "It is correct-horse-battery.",
      api_key: "sk-0123456789",
    });
    expect(JSON.stringify(await runtime.events("run"))).toContain("correct-horse");
    const file = await exportRun(await deploy(), "run");
    expect(file).not.toMatch(/correct-horse|sk-0123/);
    await assertReplays(signing, file);
  });

  test("a pseudonym has the form of what it stands for", () => {
    const digits = (count) => fc.stringMatching(new RegExp(`^\\d{${count}}$`));
    const datum = fc.oneof(
      digits(9).map((rest) => `13${rest}`),
      digits(8).map((rest) => `+86 139 ${rest.slice(0, 4)} ${rest.slice(4)}`),
      digits(4).map((rest) => `31010419880214${rest}`),
      fc.constantFrom("4111 1111 1111 1111", "11010519491231002X", "078-05-1120", "(415) 555-0132"),
      fc.stringMatching(/^[a-zA-Z][a-z.\d]{5,12}$/).map((name) => `${name}@example.org`),
    );
    const property = fc.property(fc.array(datum, { minLength: 1, maxLength: 5 }), (data) => {
      const text = `${data.join(" 和 ")} ${"a13812345678f".padEnd(64, "0")} 1767225600005`;
      const masked = new Pseudonyms(PERSONAL_KINDS, []).mask(text);
      expect([masked.length, masked.slice(-78), likenessOf(masked).rough]).toEqual([
        text.length,
        text.slice(-78),
        likenessOf(text).rough,
      ]);
      expect(personalIn(masked)).toHaveLength(data.length);
      for (const real of data) expect(masked.slice(0, -78)).not.toContain(real);
    });
    fc.assert(property, { seed: 9, numRuns: 200 });
  });

  test("refuses a pruned run", async () => {
    const { deploy, clock } = rig();
    const runtime = await deploy();
    await runtime.run(refundDesk({ model: proposing() }).desk, CLAIM, { id: "run" });
    clock.advance("2d");
    await runtime.prune({ olderThan: "1d" });
    await expect(exportRun(runtime, "run")).rejects.toMatchObject({ code: "RUN_PRUNED" });
  });
});

describe("an exported file", () => {
  test("opens after PowerShell or a formatter has had it", async () => {
    const file = await recorded();
    const windows = `\uFEFF${file.replaceAll("\n", "\r\n")}`;
    const forms = [Buffer.from(windows), Buffer.from(windows, "utf16le"), Buffer.from(windows, "utf16le").swap16()];
    expect(file).toMatch(/^[ -~\n]+$/);
    for (const form of [...forms, JSON.stringify(JSON.parse(file), null, 2)])
      await assertReplays(refundDesk().desk, form);
  });

  test("is refused, with the cause, if it is not whole or not ours", async () => {
    const file = await recorded();
    const { sha256: _, ...hollow } = { ...JSON.parse(file), events: [] };
    const signed = JSON.stringify({
      ...hollow,
      sha256: createHash("sha256").update(JSON.stringify(hollow)).digest("hex"),
    });
    const refusals = [
      ["", /is empty/],
      [file.slice(0, -200), /cut short/],
      [file.replace('"cents":500', '"cents":501'), /checksum does not match/],
      [file.replace('"cents":500', '"cents":'), /no longer JSON/],
      [file.replace('"format":1', '"format":2'), /format 2.*Upgrade/],
      [`warning\n${file}`, /other text before/],
      ['{"id":1}', /not an exported run/],
      [signed, /damaged at events/],
    ];
    for (const [text, cause] of refusals)
      await expect(replay(refundDesk().desk, Buffer.from(text))).rejects.toThrow(cause);
    await expect(replay(task({ name: "other", run() {} }), file)).rejects.toThrow(/a run of the loop "desk"/);
  });
});
