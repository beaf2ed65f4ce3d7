import { spawn } from "node:child_process";
import { once } from "node:events";
import { agent, model, session, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { gate, payments, rig } from "../support/rig.js";

async function talker(reply, options = {}, sessionOptions = {}) {
  const server = await modelServer(reply);
  const defined = session({
    agent: agent({ name: "a", model: model("openai-compatible:m", { url: server.url }), ...options }),
    ...sessionOptions,
  });
  const { deploy } = rig();
  return { ...server, defined, deploy, runtime: await deploy([defined]) };
}

test("a conversation keeps its history through restarts and laps, with a fresh budget for each message", async () => {
  const { defined, deploy, requests } = await talker((_, count) => ({ text: `reply ${count}` }), {
    budget: { turns: 1 },
  });
  let chat: ReturnType<typeof defined.chat>;
  for (let n = 1; n <= 25; n++) {
    if (n % 6 === 1) chat = defined.chat(await deploy([defined]), "c");
    expect(await chat.send(`message ${n}`, { id: `m${n}` })).toMatchObject({ status: "done", output: `reply ${n}` });
  }
  expect((await chat.send("message 3", { id: "m3" })).output).toBe("reply 3");
  expect([requests.length, requests[24].messages.length, (await chat.history()).length]).toEqual([25, 49, 25]);
  for (const [n, { messages }] of requests.slice(1).entries())
    expect(messages.slice(0, -2)).toEqual(requests[n].messages);
});

test("A5: a message that arrives while an approval waits is queued", async () => {
  const { pay, paid } = payments({ approval: true });
  const replies = [
    { calls: [{ name: "pay", input: { id: "A", cents: 1 } }] },
    { text: "paid" },
    { text: "you are welcome" },
  ];
  const { defined, runtime, requests } = await talker((_, count) => replies[count - 1], { tools: [pay] });
  const chat = defined.chat(runtime, "c");
  const first = await chat.send("pay A");
  const second = await chat.send("yes, I approve");
  expect([second.status, second.reason, paid, requests.length]).toEqual(["waiting", "approval", [], 1]);
  await runtime.approve(first.requests[0].id);
  expect([(await chat.reply(first.message)).output, (await chat.reply(second.message)).output]).toEqual([
    "paid",
    "you are welcome",
  ]);
  expect(paid).toHaveLength(1);
});

test.each(["read", "unrepeatable"])(
  "C1: cancelled with one tool finished and a %s one running a child process, it goes on",
  async (effect) => {
    const running = gate();
    const quick = tool({ name: "quick", effect: "read", run: () => "quick result" });
    const slow = tool({
      name: "slow",
      effect,
      run(_, { signal }) {
        const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { signal });
        running.open({ closed: new Promise((resolve) => child.on("close", (_, how) => resolve(how))) });
        return once(child, "exit");
      },
    });
    const calls = ["quick", "slow"].map((name) => ({ name, id: name }));
    const { defined, runtime, requests } = await talker(
      (_, count) => (count === 1 ? { calls } : { text: "going on" }),
      { tools: [quick, slow] },
    );
    const chat = defined.chat(runtime, "c");
    const message = await chat.post("do both");
    const { closed } = await running.opened;
    for await (const { type, source } of runtime.follow(chat.run))
      if (type === "step.ended" && source === "quick") break;
    expect(await chat.cancel()).toBe(true);
    expect([(await chat.reply(message)).status, await closed]).toEqual(["cancelled", "SIGTERM"]);
    expect((await chat.send("continue")).output).toBe("going on");
    const results = requests[1].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    expect(results).toEqual([
      "quick result",
      expect.stringContaining(effect === "read" ? "did not finish" : "may have happened"),
    ]);
    expect(await chat.cancel()).toBe(false);
  },
);

test("C6: of 100 sessions at once, no marker appears in another's prompt", async () => {
  const markersIn = (body) => [...new Set(JSON.stringify(body).match(/marker-\d+/g))];
  const { defined, deploy, requests } = await talker((body) => ({ text: markersIn(body).join() }));
  const runtime = await deploy([defined], { concurrency: 100 });
  const talk = async (n) => {
    const chat = defined.chat(runtime, `c${n}`);
    await chat.send(`marker-${n}`);
    return (await chat.send("which was it?")).output;
  };
  const numbers = Array.from({ length: 100 }, (_, n) => n);
  expect(await Promise.all(numbers.map(talk))).toEqual(numbers.map((n) => `marker-${n}`));
  expect(requests.map((body) => markersIn(body).length)).toEqual(Array(200).fill(1));
});

test.each([
  ["user", [true, true, false]],
  ["session", [true, false, false]],
])("a memory scoped to the %s is seen there and nowhere else, until it is forgotten", async (memory, seen) => {
  const remember = { calls: [{ name: "remember", input: { key: "size", value: "XL" } }] };
  const says = ({ prompt }) => String(JSON.stringify(prompt.at(-1)).includes("XL"));
  const script = scriptedModel([
    remember,
    "noted",
    says,
    says,
    says,
    { calls: [{ name: "forget", input: { key: "size" } }] },
    "gone",
    says,
  ]);
  const defined = session({ agent: agent({ name: "a", model: script }), memory });
  const runtime = await rig().deploy([defined]);
  const ask = async (id, user) => (await defined.chat(runtime, id, { user }).send("hello")).output;
  await ask("1", "u1");
  expect([await ask("1", "u1"), await ask("2", "u1"), await ask("3", "u2")]).toEqual(seen.map(String));
  await ask("1", "u1");
  expect(await ask("1", "u1")).toBe("false");
  await expect(ask("1", "u2")).rejects.toMatchObject({ code: "RUN_CONFLICT" });
  await expect(defined.chat(runtime, "1", { user: "u2" }).history()).rejects.toMatchObject({ code: "RUN_CONFLICT" });
});

test("memory can be added to and removed from a conversation that is under way", async () => {
  const speaker = agent({ name: "a", model: scriptedModel(["one", "two", "three"]) });
  const { deploy } = rig();
  const outputs = [];
  for (const memory of [undefined, "session", undefined]) {
    const defined = session({ agent: speaker, memory });
    outputs.push((await defined.chat(await deploy([defined]), "c").send("hello")).output);
  }
  expect(outputs).toEqual(["one", "two", "three"]);
});
