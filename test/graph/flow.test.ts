import { agent, graph, loop, pass, ToolFailure, task, tool } from "loopwright";
import { approval, fanOut, trace } from "loopwright/graph";
import { scriptedModel } from "loopwright/testing";
import { describe, expect, test } from "vitest";
import turnstile from "../../examples/turnstile.js";
import { gate, payments, rig, runOnce } from "../support/rig.js";

const same = (value) => value;
const boom = () => {
  throw new Error("boom");
};
const nap = (duration, value) => task({ name: "nap", run: (_, ctx) => ctx.sleep("nap", duration).then(() => value) });
const asks = (name) => approval({ name, summary: `${name}?` });
const nodesOf = async (runtime) => trace(await runtime.events("run")).map(({ step }) => step);

test("an agent, a loop, a tool, a function, an approval and a graph are all nodes, each given the output before it", async () => {
  const { pay, paid } = payments();
  const flow = graph({
    name: "flow",
    nodes: {
      agent: agent({ name: "a", model: scriptedModel([{ text: "41" }]) }),
      loop: loop({ name: "l", maker: ({ input }) => Number(input), checkers: [() => pass()] }),
      function: (cents) => ({ id: "x", cents: cents + 1 }),
      approval: asks("pay"),
      graph: graph({ name: "inner", nodes: { pay } }),
    },
    edges: [
      { from: "agent", to: "loop" },
      { from: "loop", to: "function" },
      { from: "function", to: "approval" },
      { from: "approval", to: "graph" },
    ],
  });
  const { outcome, deploy } = await runOnce(flow, "go");
  expect([outcome.status, outcome.requests[0].data, paid]).toEqual(["waiting", { id: "x", cents: 42 }, []]);
  const runtime = await deploy([flow]);
  await runtime.approve(outcome.requests[0].id);
  expect((await runtime.result("run")).output).toEqual({ receipt: "receipt 1" });
  expect(trace(await runtime.events("run")).map(({ step, input }) => [step, input])).toEqual([
    ["agent", "go"],
    ["loop", "41"],
    ["function", 41],
    ["approval", { id: "x", cents: 42 }],
    ["graph", { id: "x", cents: 42 }],
    ["graph/pay", { id: "x", cents: 42 }],
  ]);
  expect(flow.writes).toEqual(["pay"]);
});

describe("G1: a join runs exactly once", () => {
  test.each(["all", undefined])("after a skipped branch and branches of unequal length (join: %s)", async (join) => {
    const seen = [];
    const flow = graph({
      name: "flow",
      nodes: {
        fork: same,
        short: () => "short",
        long1: nap("2s", 1),
        long2: nap("2s", 2),
        long3: () => "long",
        skipped1: same,
        skipped2: same,
        join: { task: (input) => seen.push(input), join },
      },
      edges: [
        { from: "fork", to: ["short", "long1"] },
        { from: "fork", to: "skipped1", when: () => false },
        { from: "long1", to: "long2" },
        { from: "long2", to: "long3" },
        { from: "skipped1", to: "skipped2" },
        { from: ["short", "long3", "skipped2"], to: "join" },
      ],
    });
    expect((await runOnce(flow)).outcome.status).toBe("done");
    expect(seen).toEqual([
      {
        outputs: { short: "short", long3: "long" },
        missing: [{ node: "skipped2", status: "skipped", reason: "skipped", detail: "" }],
      },
    ]);
  });

  test("when a branch goes round a cycle of its own, or back to the fork", async () => {
    for (const to of ["work", "fork"]) {
      const flow = graph({
        name: "flow",
        nodes: { fork: same, quick: same, work: nap("1s", 0), check: same, join: { task: same, join: "all" } },
        edges: [
          { from: "fork", to: ["quick", "work"] },
          { from: "work", to: "check" },
          { from: "check", to, when: ({ visits }) => visits.check < 3, max: 5 },
          { from: "check", to: "join", otherwise: true },
          { from: "quick", to: "join" },
        ],
        result: ({ visits }) => [visits.check, visits.join],
      });
      expect((await runOnce(flow, 1)).outcome.output).toEqual([3, 1]);
    }
  });

  test.each(["all", "any"])("each time round a cycle that holds it (%s)", async (join) => {
    const flow = graph({
      name: "flow",
      nodes: { fork: () => 0, a: same, b1: nap("1s", 0), b2: same, join: { task: same, join }, check: same },
      edges: [
        { from: "fork", to: ["a", "b1"] },
        { from: "b1", to: "b2" },
        { from: ["a", "b2"], to: "join" },
        { from: "join", to: "check" },
        { from: "check", to: "fork", when: ({ visits }) => visits.check < 3, max: 2 },
      ],
      result: ({ visits }) => [visits.fork, visits.b2, visits.join],
    });
    expect((await runOnce(flow)).outcome.output).toEqual([3, join === "all" ? 3 : 0, 3]);
  });

  test("when a branch that it did not wait for has other work, and comes late", async () => {
    const flow = graph({
      name: "flow",
      start: ["quick", "slow"],
      nodes: { quick: same, slow: nap("3s", 0), log: same, join: { task: same, join: "any" } },
      edges: [
        { from: ["quick", "slow"], to: "join" },
        { from: "slow", to: "log" },
      ],
      result: ({ visits }) => visits,
    });
    expect((await runOnce(flow, 1)).outcome.output).toEqual({ quick: 1, slow: 1, log: 1, join: 1 });
  });
});

describe("a join that needs only some", () => {
  const joining = (nodes, join, more = {}) =>
    graph({
      name: "flow",
      start: Object.keys(nodes),
      nodes: { ...nodes, join: { task: same, join }, ...more.nodes },
      edges: [{ from: Object.keys(nodes), to: "join" }, ...(more.edges ?? [])],
    });

  test("withdraws the requests of the branches that it drops, and stays so after a restart", async () => {
    const after = { nodes: { last: asks("last") }, edges: [{ from: "join", to: "last" }] };
    const { pay, paid } = payments({ approval: true });
    const flow = joining({ ann: asks("ann"), bob: asks("bob"), pay }, "any", after);
    let { runtime, outcome, deploy } = await runOnce(flow, { id: "x", cents: 1 });
    await runtime.approve(outcome.requests.find(({ summary }) => summary === "bob?").id);
    outcome = await runtime.result("run");
    expect(outcome.requests.map(({ summary }) => summary)).toEqual(["last?"]);
    runtime = await deploy([flow]);
    await runtime.approve(outcome.requests[0].id);
    const { output } = await runtime.result("run");
    expect([Object.keys(output.outputs), output.missing.map(({ node, status }) => `${node} ${status}`), paid]).toEqual([
      ["bob"],
      ["ann dropped", "pay dropped"],
      [],
    ]);
  });

  test("sees a dropped branch's effect through before the run ends", async () => {
    const [began, held] = [gate(), gate()];
    const slow = tool({
      name: "slow",
      effect: "unrepeatable",
      run: () => held.opened.then(() => "sent", began.open()),
    });
    const flow = joining({ slow, quick: () => began.opened }, "any", {
      nodes: { last: () => void setTimeout(held.open, 20) },
      edges: [{ from: "join", to: "last" }],
    });
    const { runtime, outcome } = await runOnce(flow);
    expect([outcome.status, (await runtime.observations("run"))[0].payload]).toEqual(["done", "sent"]);
  });

  test("reports a branch that failed on its way, and with wait hears from all", async () => {
    const flow = graph({
      name: "flow",
      start: ["a", "b", "c1"],
      nodes: {
        a: () => 1,
        b: nap("2s", 2),
        c1: boom,
        c2: same,
        join: { task: same, join: { atLeast: 1, wait: true } },
      },
      edges: [
        { from: "c1", to: "c2" },
        { from: ["a", "b", "c2"], to: "join" },
      ],
    });
    expect((await runOnce(flow)).outcome.output).toEqual({
      outputs: { a: 1, b: 2 },
      missing: [{ node: "c2", status: "failed", reason: "error", detail: "c1: boom" }],
    });
  });

  test("fails when too few can come, and a retry goes back to the branch that failed", async () => {
    let works = false;
    const flow = joining({ a: () => 1, b: () => (works ? 2 : boom()), c: boom }, { atLeast: 2, wait: true });
    const { runtime, outcome } = await runOnce(flow);
    expect([outcome.reason, outcome.detail]).toEqual([
      "join_short",
      "join needs at least 2, and got 1. Missing: b (failed: boom), c (failed: boom).",
    ]);
    works = true;
    await runtime.retry("run");
    expect((await runtime.result("run")).output.outputs).toEqual({ a: 1, b: 2 });
  });

  test("a retry leaves alone a failure whose fallback has done its work", async () => {
    let down = true;
    const paid = [];
    const flow = graph({
      name: "flow",
      start: ["card", "stock"],
      nodes: {
        card: () => (down ? boom() : paid.push("card")),
        wallet: () => paid.push("wallet"),
        stock: () => !down || boom(),
        join: { task: same, join: { atLeast: 2, wait: true } },
      },
      edges: [
        { from: "card", to: "wallet", on: "failed" },
        { from: ["card", "wallet", "stock"], to: "join" },
      ],
    });
    const { runtime } = await runOnce(flow);
    down = false;
    await runtime.retry("run");
    expect([(await runtime.result("run")).status, paid]).toEqual(["done", ["wallet"]]);
  });

  test("drops a whole join that leads only to it", async () => {
    const flow = graph({
      name: "flow",
      start: ["ann", "bob", "director"],
      nodes: {
        ann: asks("ann"),
        bob: asks("bob"),
        director: asks("director"),
        managers: { task: boom, join: "any" },
        go: { task: same, join: "any" },
      },
      edges: [
        { from: ["ann", "bob"], to: "managers" },
        { from: ["managers", "director"], to: "go" },
      ],
    });
    const { runtime, outcome } = await runOnce(flow);
    await runtime.approve(outcome.requests.find(({ summary }) => summary === "director?").id);
    expect((await runtime.result("run")).output.missing).toMatchObject([{ node: "managers", status: "dropped" }]);
  });

  test("does not wait for a person whose answer could not be enough", async () => {
    const { outcome } = await runOnce(joining({ ann: asks("ann"), b: boom, c: boom }, { atLeast: 2 }));
    expect(outcome.reason).toBe("join_short");
  });

  test("is no excuse for a node before the fork", async () => {
    const flow = graph({
      name: "flow",
      nodes: { fork: boom, a: same, b: same, join: { task: same, join: "any" } },
      edges: [
        { from: "fork", to: ["a", "b"] },
        { from: ["a", "b"], to: "join" },
      ],
    });
    expect((await runOnce(flow)).outcome.detail).toBe("boom");
  });

  test("nor for one on a cycle beside it", async () => {
    const flow = graph({
      name: "flow",
      nodes: { fork: same, aside: boom, a: same, b: same, join: { task: same, join: "any" } },
      edges: [
        { from: "fork", to: "aside", when: () => true },
        { from: "aside", to: "fork", max: 1 },
        { from: "fork", to: ["a", "b"], otherwise: true },
        { from: ["a", "b"], to: "join" },
      ],
    });
    expect((await runOnce(flow)).outcome.detail).toBe("boom");
  });

  test("cannot be set off for ever by a failure that comes round again", async () => {
    const flow = graph({
      name: "flow",
      nodes: { fork: same, work: boom, never: same, join: { task: same, join: "any" } },
      edges: [
        { from: "fork", to: "work" },
        { from: "fork", to: "never", when: () => false },
        { from: "work", to: "join", max: 2 },
        { from: "never", to: "join" },
        { from: "join", to: "work", on: "failed" },
      ],
    });
    expect((await runOnce(flow)).outcome.detail).toBe("boom");
  });

  test("is rejected when everybody says no", async () => {
    const { runtime, outcome } = await runOnce(joining({ ann: asks("ann"), bob: asks("bob") }, "any"));
    for (const { id } of outcome.requests) await runtime.reject(id);
    expect(await runtime.result("run")).toMatchObject({ status: "rejected", reason: "approval" });
  });
});

describe("edges", () => {
  const routing = (take) =>
    graph({
      name: "flow",
      nodes: { n: { task: same, take }, big: () => "big", even: () => "even", rest: () => "rest" },
      edges: [
        { from: "n", to: "big", when: ({ get }) => get("n") > 10 },
        { from: "n", to: "even", when: ({ get }) => get("n") % 2 === 0 },
        { from: "n", to: "rest", otherwise: true },
      ],
    });

  test.each([
    ["all", 12, { big: "big", even: "even" }],
    ["first", 12, "big"],
    ["all", 2, "even"],
    ["first", 3, "rest"],
  ])("take %s with %i", async (take, input, output) => {
    expect((await runOnce(routing(take), input)).outcome.output).toEqual(output);
  });

  test("each transition is journaled with its conditions and latency", async () => {
    const flow = graph({
      name: "flow",
      nodes: { wait: nap("3s", 5), a: same, b: same },
      edges: [
        { from: "wait", to: "a", when: ({ outputs }) => outputs.wait > 9 },
        { from: "wait", to: "b", when: () => true, label: "always" },
      ],
    });
    const [first] = trace(await (await runOnce(flow)).runtime.events("run"));
    expect([first.ms, first.edges]).toEqual([
      3000,
      [
        { to: ["a"], condition: "outputs.wait > 9", read: ["wait"], taken: false },
        { to: ["b"], condition: "always", taken: true },
      ],
    ]);
  });

  test("a run keeps to the way it took when a condition changes, and escalates if that way is gone", async () => {
    const release = (high, name = "ask") =>
      graph({
        name: "flow",
        nodes: { n: same, [name]: asks("ask"), skip: () => "skipped" },
        edges: [
          { from: "n", to: name, when: ({ get }) => get("n") > high },
          { from: "n", to: "skip", otherwise: true },
        ],
      });
    const { outcome, deploy } = await runOnce(release(1), 5);
    let runtime = await deploy([release(1, "renamed")]);
    await runtime.approve(outcome.requests[0].id);
    expect(await runtime.result("run")).toMatchObject({ reason: "changed_code", detail: /no such node/ });
    runtime = await deploy([release(100)]);
    expect((await runtime.result("run")).output).toBe(5);
  });

  test("an error edge gets the failure, and one that does not hold leaves the graph to end as the node did", async () => {
    const book = tool({
      name: "book",
      effect: "read",
      run: (code) => Promise.reject(new ToolFailure("No.", { code })),
    });
    const flow = graph({
      name: "flow",
      nodes: { book, next: boom, other: same },
      edges: [
        { from: "book", to: "next" },
        { from: "book", to: "other", on: "failed", when: ({ failures }) => failures.book.reason === "sold_out" },
      ],
    });
    expect((await runOnce(flow, "SOLD_OUT")).outcome.output).toEqual({
      node: "book",
      status: "failed",
      reason: "sold_out",
      detail: "No.",
    });
    expect((await runOnce(flow, "DOWN")).outcome).toMatchObject({ status: "failed", reason: "down" });
  });

  test("a retry goes on from the node that failed, and repeats no other", async () => {
    const calls = [];
    const node = (name) => () => (calls.push(name) === 2 ? boom() : name);
    const flow = graph({
      name: "flow",
      nodes: { a: node("a"), b: node("b"), c: node("c") },
      edges: [
        { from: "a", to: "b" },
        { from: "b", to: "c" },
      ],
    });
    const { runtime } = await runOnce(flow);
    await runtime.retry("run");
    expect([(await runtime.result("run")).output, calls]).toEqual(["c", ["a", "b", "b", "c"]]);
  });

  test.each([
    [{ when: boom }, {}, "The condition from a to b failed: boom"],
    [{ when: async () => false }, {}, "It gave a promise"],
    [{}, { input: ({ get }) => get("b") }, "The input of b failed: b has no output: it has not run."],
  ])("a function of the graph's that goes wrong is named", async (edge, node, message) => {
    const flow = graph({
      name: "flow",
      nodes: { a: same, b: { task: same, ...node } },
      edges: [{ from: "a", to: "b", ...edge }],
    });
    expect((await runOnce(flow)).outcome.detail).toContain(message);
  });

  test("a retry does not go back past a failure that an edge took up, and decides one that none did afresh", async () => {
    const calls = [];
    const codes = ["DOWN", "DECLINED"];
    const card = tool({
      name: "card",
      effect: "read",
      run: () => Promise.reject(new ToolFailure("No.", { code: codes[calls.push("card") - 1] })),
    });
    const flow = graph({
      name: "flow",
      nodes: { card, invoice: () => (calls.push("invoice") === 3 ? boom() : "sent") },
      edges: [
        { from: "card", to: "invoice", on: "failed", when: ({ failures }) => failures.card.reason === "declined" },
      ],
    });
    const { runtime } = await runOnce(flow);
    for (const status of ["failed", "done"]) {
      await runtime.retry("run");
      expect((await runtime.result("run")).status).toBe(status);
    }
    expect(calls).toEqual(["card", "card", "invoice", "invoice"]);
  });

  test("a busy node is visited for each edge that comes, with what was sent; a join after it runs once", async () => {
    const sent = [];
    const notify = task({
      name: "notify",
      run: (page, ctx) => ctx.sleep("slow", "1s").then(() => ctx.step("send", () => sent.push(page))),
    });
    const flow = graph({
      name: "flow",
      nodes: {
        page: (n) => n + 1,
        notify: { task: notify, input: ({ get, given }) => [get("page"), given] },
        sum: { task: same, join: "all" },
      },
      edges: [
        { from: "page", to: ["notify", "sum"] },
        { from: "page", to: "page", when: ({ get }) => get("page") < 3, max: 9 },
        { from: "notify", to: "sum" },
      ],
      result: ({ visits, get }) => [visits.sum, get("sum").outputs],
    });
    expect([(await runOnce(flow, 0)).outcome.output, sent]).toEqual([
      [1, { page: 3, notify: 3 }],
      [
        [1, 1],
        [2, 2],
        [3, 3],
      ],
    ]);
  });

  test("two edges between the same nodes each have their own bound", async () => {
    let polls = 0;
    const flow = graph({
      name: "flow",
      nodes: { poll: () => (++polls === 4 ? boom() : polls) },
      edges: [
        { from: "poll", to: "poll", when: ({ get }) => get("poll") < 5, max: 9 },
        { from: "poll", to: "poll", on: "failed", max: 1 },
      ],
    });
    expect((await runOnce(flow)).outcome.output).toBe(5);
  });

  test("changing the state changes nothing", async () => {
    const flow = graph({
      name: "flow",
      nodes: { a: () => [3, 1], b: (list) => list.pop() },
      edges: [{ from: "a", to: "b", when: ({ get, input }) => get("a").push(input.pop()) > 0 }],
      result: ({ outputs, input }) => ({ ...outputs, input }),
    });
    expect((await runOnce(flow, [9])).outcome.output).toEqual({ a: [3, 1], b: 1, input: [9] });
  });
});

describe("a cycle at its bound", () => {
  const cycle = (more = {}) =>
    graph({
      name: "flow",
      nodes: { write: { task: same, input: ({ guidance }) => guidance }, publish: () => "published", ...more.nodes },
      edges: [
        {
          from: "write",
          to: "write",
          when: ({ get }) => get("write").length < 2,
          label: "too short",
          max: 2,
          ...more.edge,
        },
        { from: "write", to: "publish", otherwise: true },
      ],
    });

  test("asks a person, and never falls through to otherwise", async () => {
    let { runtime, outcome, deploy } = await runOnce(cycle());
    expect([outcome.reason, outcome.detail]).toEqual([
      "max_rounds",
      expect.stringContaining("write → write (too short) 2 times"),
    ]);
    await runtime.answer(outcome.requests[0].id, { note: "one", grant: { rounds: 1 } });
    outcome = await runtime.result("run");
    expect(await nodesOf(runtime)).toEqual(["write", "write 2", "write 3", "write 4"]);
    runtime = await deploy([cycle()]);
    await runtime.answer(outcome.requests[0].id, { note: "two" });
    expect((await runtime.result("run")).output).toBe("published");
  });

  test("is rejected if they say so", async () => {
    const { runtime, outcome } = await runOnce(cycle());
    await runtime.reject(outcome.requests[0].id);
    expect(await runtime.result("run")).toMatchObject({ status: "rejected", reason: "max_rounds" });
  });

  test("is bounded whatever its label says", async () => {
    const edges = [{ from: "n", to: "n", when: ({ visits }) => visits.n < 9, label: "exhausted", max: 2 }];
    expect((await runOnce(graph({ name: "flow", nodes: { n: same }, edges }))).outcome.reason).toBe("max_rounds");
  });

  test("goes where exhausted says", async () => {
    const flow = cycle({ nodes: { giveUp: () => "gave up" }, edge: { exhausted: "giveUp" } });
    expect((await runOnce(flow)).outcome.output).toBe("gave up");
  });
});

test("the turnstile example is a state machine that survives a restart in each state", async () => {
  let { runtime, deploy } = await runOnce(turnstile);
  for (const event of ["push", "coin", "push", "coin", "push", "close"]) {
    runtime = await deploy([turnstile]);
    await runtime.signal("run", "event", event);
    await runtime.result("run");
  }
  expect((await runtime.get("run")).result).toEqual({ unlockings: 2 });
  expect((await nodesOf(runtime)).join()).toBe("locked,locked 2,unlocked,locked 3,unlocked 2,locked 4,closed");
});

describe("fan-out and quotas", () => {
  function gauge() {
    const seen = { now: 0, most: 0 };
    const enter = () => {
      seen.most = Math.max(seen.most, ++seen.now);
      return new Promise((done) => setTimeout(done, 2));
    };
    const leave = (value) => {
      seen.now--;
      return value;
    };
    return { seen, enter, leave };
  }

  test("keeps the list's order, and fills its quota without passing it", async () => {
    const { seen, enter, leave } = gauge();
    const flow = graph({
      name: "flow",
      nodes: {
        list: (n) => [...Array(n).keys()],
        each: fanOut((n) => enter().then(() => leave(n * 2)), { concurrency: 5 }),
      },
      edges: [{ from: "list", to: "each" }],
    });
    expect((await runOnce(flow, 60)).outcome.output).toEqual({
      outputs: [...Array(60).keys()].map((n) => n * 2),
      missing: [],
    });
    expect(seen.most).toBe(5);
    expect((await runOnce(flow, 0)).outcome.output).toEqual({ outputs: [], missing: [] });
  });

  const odd = (n) => (n % 2 ? n : boom());
  test.each([
    ["all", [1, 2, 3], { status: "failed", detail: "Item 2 of 3: boom" }],
    [
      "any",
      [2, 3, 5],
      {
        output: {
          outputs: [3],
          missing: [
            { index: 0, status: "failed" },
            { index: 2, status: "dropped" },
          ],
        },
      },
    ],
    [{ atLeast: 1, wait: true }, [1, 2, 3], { output: { outputs: [1, 3], missing: [{ index: 1, detail: "boom" }] } }],
    [{ atLeast: 0 }, [2], { output: { outputs: [], missing: [{ index: 0 }] } }],
    [{ atLeast: 2 }, [2, 4, 1], { reason: "join_short" }],
    ["any", [], { reason: "join_short" }],
    ["all", "text", { detail: 'The input of odd-each must be a list, not "text".' }],
    ["all", [1, 1, 1, 1], { reason: "too_many_items" }],
  ])("join %j over %j", async (join, items, expected) => {
    expect((await runOnce(fanOut(odd, { join, concurrency: 1, maxItems: 3 }), items)).outcome).toMatchObject(expected);
  });

  test.each(["read", "idempotent"])("one retry goes back to every item that failed (%s)", async (effect) => {
    let down = true;
    const run = (n) =>
      new Promise((done) => setTimeout(done, n * 3)).then(() =>
        down && n < 6 ? Promise.reject(new ToolFailure("Down.")) : n,
      );
    const { runtime } = await runOnce(fanOut(tool({ name: "put", effect, run })), [1, 2, 3, 4, 5, 6]);
    down = false;
    await runtime.retry("run");
    expect((await runtime.result("run")).output.outputs).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("a node's quota holds across runs and from step to step, and a run that waits gives its place up", async () => {
    const { seen, enter, leave } = gauge();
    const visit = (ctx, name) => ctx.step(`${name} in`, enter).then(() => ctx.step(`${name} out`, () => leave(1)));
    const work = task({
      name: "work",
      async run(_, ctx) {
        await visit(ctx, "before");
        await ctx.ask("ask", { summary: "Go on?" });
        return visit(ctx, "after");
      },
    });
    const flow = graph({ name: "flow", nodes: { work: { task: work, concurrency: 2 } } });
    const all = fanOut(flow);
    const runtime = await rig().deploy([flow, all]);
    await Promise.all([...Array(6).keys()].map((n) => runtime.start(flow, n)));
    await runtime.start(all, [1, 2, 3, 4]);
    await runtime.drain();
    const requests = await runtime.requests();
    await Promise.all(requests.map(({ id }) => runtime.answer(id)));
    await runtime.drain();
    expect([requests.length, seen.most, (await runtime.runs({ status: "done" })).length]).toEqual([10, 2, 7]);
  });

  test("a run that is cancelled while it holds or awaits a place leaves it free", async () => {
    const began = gate();
    const work = (input, { signal }) =>
      input === "quick" || new Promise((done) => signal.addEventListener("abort", done, began.open()));
    const flow = graph({ name: "flow", nodes: { work: { task: work, concurrency: 1 } } });
    const runtime = await rig().deploy([flow]);
    await runtime.start(flow, "slow", { id: "holds" });
    await began.opened;
    await runtime.start(flow, "slow", { id: "awaits" });
    const last = runtime.run(flow, "quick");
    for (const id of ["awaits", "holds"]) await runtime.cancel(id);
    expect((await last).output).toBe(true);
  });
});

test.each([
  [{ edges: [] }, 'nothing leads from a to "b"'],
  [{ edges: [{ from: "a", to: "c" }] }, 'edge 1: to names "c", which is no node. There are: a, b.'],
  [
    {
      edges: [
        { from: "a", to: "b" },
        { from: "b", to: "a", on: "failed" },
      ],
    },
    "the cycle a → b → a has no bound",
  ],
  [{ edges: [{ from: "a", to: "b", max: 2, exhausted: "a" }] }, "the cycle a → a has no bound"],
  [{ edges: [{ from: "a", to: "b", max: 0 }] }, "max must be a whole number above zero"],
  [{ edges: [{ from: "a", to: "b", if: same }] }, 'has no option "if"'],
  [{ edges: [{ from: "a", to: "b", on: "error" }] }, 'on must be one of "done", "failed"'],
  [{ nodes: { a: same, b: { task: same, join: { atLeast: 2 } } } }, "joins at least 2, and only 1 lead to it"],
  [{ nodes: { a: same, b: "text" } }, 'node "b" must be a task or a function'],
  [{ nodes: { "a 2": same } }, "must be named with letters"],
  [{ nodes: {} }, "needs nodes"],
])("a definition is refused: %#", (options, message) => {
  expect(() =>
    graph({ name: "flow", nodes: { a: same, b: same }, edges: [{ from: "a", to: "b" }], ...options }),
  ).toThrow(message);
});

test("a graph with an effect cannot be a maker", () => {
  const maker = graph({ name: "flow", nodes: { each: fanOut(payments().pay) } });
  expect(() => loop({ name: "l", maker, checkers: [() => pass()] })).toThrow("can call pay");
});
