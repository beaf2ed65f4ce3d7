import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { load, problems, run } from "./support.js";

test("a checker's fix reaches an agent word for word, and the checker has its own model", async () => {
  const model = scriptedModel([{ text: '{"n": 1}' }, { expect: "Give at least 3, not 1.", text: '{"n": 3}' }]);
  const checkerModel = scriptedModel([{ expect: "Be strict.", text: '{"verdict": "pass"}' }]);
  const text = `
    maker: { instructions: Pick a number., output: { n: integer } }
    checkers:
      - check: work.n >= input.least
        fix: Give at least {{ input.least }}, not {{ work.n }}.
      - instructions: Be strict.`;
  expect((await run(text, { least: 3 }, { settings: { model, checkerModel } })).outcome.output).toEqual({ n: 3 });
  for (const each of [model, checkerModel]) each.verify();
});

test("a rule may judge a tool's output, or call for a person; acts follow in order", async () => {
  const text = `
    tools:
      count: { command: [wc, -c], stdin: {{ input }}, effect: read }
      shout: { command: [tr, a-z, A-Z] }
    maker: { value: {{ input.text }} }
    checkers:
      - { task: count, input: {{ work }}, check: double(output.trim()) < 4, escalate: It is too long. }
    act: [shout, { value: "{{ output }}!" }]
    result: { was: {{ work }}, is: {{ output }} }`;
  expect((await run(text, { text: "abc" })).outcome.output).toEqual({ was: "abc", is: "ABC!" });
  expect((await run(text, { text: "abcd" })).outcome).toMatchObject({ status: "escalated", detail: "It is too long." });
});

test("an agent's own check sends it back, and its tools are the file's", async () => {
  const model = scriptedModel([
    { calls: [{ name: "stock", input: { sku: "pen" } }] },
    { expect: "7 of pen", text: "Some." },
    { expect: "Say how many.", text: "7." },
  ]);
  const text = `
    instructions: Answer.
    check: { check: work.contains("7"), fix: Say how many. }
    tools:
      stock: { input: { sku: text }, command: "echo 7 of {{ input.sku }}", effect: read }`;
  expect((await run(text, "Pens?", { settings: { model } })).outcome.output).toBe("7.");
});

test("only an agent that the main task uses needs a model, and it says what to pass", async () => {
  const agents = "agents:\n  a: { instructions: Hi. }\ngraphs:\n  g: { nodes: { n: { value: 1 } } }\n";
  expect((await load(`${agents}main: g`)).task().name).toBe("g");
  expect((await load(`${agents}main: a`)).task).toThrow(/flow.yaml:2:6: The agent "a" needs a model.*--model/);
  expect((await load(`${agents}main: a\nmodel: ollama:small`)).task().models[0].name).toBe("ollama:small");
  expect(await problems(agents)).toEqual([expect.stringMatching(/"main: <name>".* a, g/)]);
});

test("a cycle goes round within its bound, and its CEL is the label in the journal", async () => {
  const text = `
    nodes:
      try-it: { value: {{ visits.try-it }} }
      good: { value: good }
      放弃: { value: gave up }
    edges:
      - { from: try-it, to: good, when: outputs.try-it >= input.need }
      - { from: try-it, to: try-it, otherwise: yes, max: "2", exhausted: 放弃 }`;
  const { outcome, runtime } = await run(text, { need: 3 });
  expect(outcome.output).toBe("good");
  expect(JSON.stringify(await runtime.events("run"))).toContain("outputs.try-it >= input.need");
  expect((await run(text, { need: 4 })).outcome.output).toBe("gave up");
});

test("branches join, with a nested loop, a nested graph and a failure that is reported as missing", async () => {
  const text = `
    tools:
      broken: { command: "false", effect: read }
    loops:
      twice: { maker: { value: {{ input * round }} }, checkers: work > input }
    graphs:
      inner: { nodes: { only: { value: {{ input + 1 }} } } }
      outer:
        nodes:
          begin: { value: {{ input.n }} }
          a: twice
          b: inner
          c: broken
          sum:
            join: { at_least: 2, wait: on }
            value: { sum: {{ outputs.a + outputs.b }}, missing: "{{ missing.map(m, m.node) }}" }
        edges: begin -> a, b, c -> sum`;
  expect((await run(text, { n: 5 })).outcome.output).toEqual({ sum: 16, missing: ["c"] });
});

test("each runs a node for every item, and may go on without those that fail", async () => {
  const text = `
    tools:
      half:
        command: [echo, {{ input.n / 2 }}]
        effect: read
        preconditions: input.n % 2 == 0
    nodes:
      halves: { task: half, each: input.all, input: { n: {{ item + index }} }, concurrency: 2, join: { atLeast: 1, wait: true } }`;
  expect((await run(text, { all: [2, 2, 2] })).outcome.output).toMatchObject({
    outputs: ["1", "2"],
    missing: [{ index: 1, reason: "precondition", detail: expect.stringContaining("input.n % 2 == 0") }],
  });
});

test("a question takes a typed answer, and a rejected approval takes its own edge", async () => {
  const text = `
    nodes:
      ask: { question: "How many for {{ input.who }}?", answer: { n: integer }, priority: high }
      sure: { approval: "Send {{ outputs.ask.n }}?" }
      no: { value: {{ failures.sure.detail }} }
    edges:
      - ask -> sure
      - { from: sure, to: no, on: rejected }`;
  for (const [decision, output] of [
    ["approve", { n: 4 }],
    ["reject", "Rejected by Ann."],
  ]) {
    const { runtime, answered } = await run(text, { who: "Bo" });
    expect(await runtime.requests()).toMatchObject([{ summary: "How many for Bo?", priority: "high" }]);
    await answered("answer", { value: { n: 4 } });
    expect(await runtime.requests()).toMatchObject([{ kind: "approval", summary: "Send 4?", data: { n: 4 } }]);
    expect((await answered(decision, { by: "Ann" })).output).toEqual(output);
  }
});

test("an invariant waits for the outputs that it reads, and asks a person when it is false or cannot be worked out", async () => {
  const text = `
    nodes: { a: { value: 1 }, b: { value: {{ input.b }} } }
    edges: a -> b
    invariants:
      b is no more than a: outputs.b <= outputs.a
      it ends above zero: output >= 0
    postconditions: output != 0`;
  const ending = async (b) => (await run(text, { b })).outcome;
  expect(await ending(1)).toMatchObject({ status: "done" });
  expect(await ending(2)).toMatchObject({
    reason: "invariant",
    detail: expect.stringContaining("b is no more than a"),
  });
  expect(await ending("text")).toMatchObject({ reason: "invariant" });
  expect(await ending(0)).toMatchObject({ reason: "postcondition" });
});

test("a tool's approval asks only when its condition holds, in the file's words", async () => {
  const text = `
    tools:
      pay:
        command: echo paid
        approval: { when: input.amount > 100, summary: "Pay {{ input.amount }}?" }`;
  expect((await run(text, { amount: 100 })).outcome.output).toBe("paid");
  expect((await run(text, { amount: 101 })).outcome).toMatchObject({ reason: "approval", detail: "Pay 101?" });
});

const NODES = "nodes:\n  first: { value: 1 }\n  second: { value: 2 }\n";

test.each([
  [NODES, /^3:3: .*nothing leads from first to "second"/],
  [`${NODES}edges:\n  - first -> second\n  - second -> first`, /^6:5: .*has no bound/],
  [`${NODES}edges:\n  - first -> second\n  - { from: second, to: first, exhausted: first }`, /^6:5: .*needs max/],
  [`${NODES}edges: first -> secnod`, /^4:17: There is no node "secnod". Did you mean "second"/],
  [`${NODES}edges: { from: first, to: second, when: outputs.frist > 0 }`, /^4:49: There is no node "frist"/],
  [`${NODES}edges: { from: first, to: second, when: 1 + 1 }`, /^4:41: This must give true or false/],
  [`${NODES}edges: { from: first, to: second, on: eror }`, /^4:39: .*Did you mean "error"/],
  ["graphs:\n  a: { nodes: { n: b } }\n  b: { nodes: { n: a } }", /^3:20: .*a → b → a/],
  ["tools:\n  send: { command: echo }\nmaker: sned\ncheckers: true", /^3:8: .*Did you mean "send"/],
  ["tools:\n  send: { command: echo }\nmaker: send\ncheckers: true", /^3:1: .*outside effect.*effect: read/],
  [
    "agents:\n  a: { instructions: Hi., input: { n: number } }\nmaker: a\ncheckers: true",
    /^3:8: .*Move that agent's "input"/,
  ],
  ["tools:\n  a: { command: echo }\nagents:\n  a: { instructions: Hi. }", /^4:3: The name "a" is taken/],
  ["instructions: Hi.\ntools:\n  say:\n    command: echo {{ input.word }}", /^3:3: .*so it needs "input"/],
  ["tools:\n  a:\n    command: echo\n    effect: read\n    key: {{ input.id }}", /^5:5: .*no use for key/],
  [
    "input: { size: small | large }\nmaker: { value: 1 }\ncheckers: input.size == 'smal'",
    /^3:26: .*Did you mean "small"/,
  ],
  ["instructions: Greet {{ input.name }}.", /^1:21: .*is not filled in/],
  ["instructions: Hi.\nmodel: gpt", /^2:1: A model is written provider:id/],
])("%j is refused at its line", async (text, cause) => {
  expect(await problems(text)).toEqual([expect.stringMatching(cause)]);
});
