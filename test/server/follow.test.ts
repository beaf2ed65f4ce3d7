import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { served, TOKENS } from "../support/service.js";
import { echo, listening } from "./shop.js";

async function setUp(options = {}) {
  const rig = await served([listening, echo], options);
  const url = await rig.service.listen({ port: 0 });
  await rig.admin.post("/api/runs", { task: "listening", input: { id: "a" } });
  const follow = async (headers = {}) => {
    const response = await fetch(`${url}api/runs/listening%2Fa/follow`, {
      headers: { authorization: `Bearer ${TOKENS.viewer}`, ...headers },
    });
    const events = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    return { status: response.status, events };
  };
  const signal = (value) => rig.admin.post("/api/runs/listening/a/signal", { name: "news", value });
  return { ...rig, follow, signal };
}

test("a follower that breaks off resumes by Last-Event-ID, and so gets every event once", async () => {
  const { follow, signal, runtime } = await setUp();
  const seen = [];
  for await (const message of (await follow()).events) {
    seen.push(message);
    if (JSON.parse(message.data).type === "run.suspended") break;
  }
  await signal("one\n\nevent: end\ndata: forged\n\n");
  const resumed = await follow({ "last-event-id": seen.at(-1).id });
  await signal("two");
  for await (const message of resumed.events) seen.push(message);
  expect(seen.pop().event).toBe("end");
  const stored = await runtime.events("listening/a");
  expect(seen.map(({ id, data }) => [Number(id), JSON.parse(data)])).toEqual(stored.map((event) => [event.seq, event]));
  expect((await follow({ "last-event-id": seen.at(-1).id })).status).toBe(204);
  expect((await follow({ "last-event-id": "abc" })).status).toBe(400);
});

test("streams are limited, a closed one frees its place, and closing the service breaks the rest off with no `end`", async () => {
  const { follow, service } = await setUp({ limits: { streams: 1 } });
  const first = await follow();
  expect([first.status, (await follow()).status]).toEqual([200, 429]);
  await first.events.cancel();
  let second = first;
  await until(async () => {
    second = await follow();
    return second.status === 200;
  });
  const closed = service.close();
  const names = [];
  for await (const { event } of second.events) names.push(event);
  await closed;
  expect(names).not.toContain("end");
});

test("`brief` cuts a long payload and says so", async () => {
  const { admin } = await setUp();
  await admin.post("/api/runs", { task: "echo", input: { id: "b", text: "长".repeat(5000) } });
  const [cut] = (await admin.get("/api/runs/echo/b/events?brief=true&limit=1")).body.events;
  expect([cut.clipped, cut.payload.length]).toEqual([true, 600]);
});
