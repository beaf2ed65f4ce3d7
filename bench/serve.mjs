// The HTTP API under load, through the built command: node bench/serve.mjs [stored runs] [seconds of starts]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { open } from "../dist/index.js";

const [STORED = 100_000, SECONDS = 10] = process.argv.slice(2).map(Number);
const [CLIENTS, SAMPLES, TOKEN] = [64, 200, "a-token-for-the-benchmark"];
const built = (path) => new URL(`../dist/${path}`, import.meta.url);
const cwd = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const agent = new Agent({ keepAlive: true });

// One order in a hundred asks a person, and one in a thousand fails.
writeFileSync(
  join(cwd, "orders.mjs"),
  `import { task } from "${built("index.js")}";
  export default task({
    name: "orders",
    async run(order, ctx) {
      const total = await ctx.step("price", () => order.number * 100);
      if (order.number % 100 === 7) await ctx.ask("check", { summary: "Is this order right?", data: order });
      if (order.number % 1000 === 3) throw new Error("Out of stock.");
      return { ...order, total };
    },
  });`,
);
const order = (number) => ({
  id: `A-${number}`,
  number,
  order: `ORD-2026-${number}`,
  product: ["蓝牙耳机 Pro", "USB-C cable, 2 m", "电饭煲 4L"][number % 3],
  customer: `customer-${number % 5000}@shop.example`,
  reason: "It does not fit, and the colour is not as shown.",
});

async function serve(store, ...flags) {
  const args = [
    fileURLToPath(built("cli/main.js")),
    "serve",
    "orders.mjs",
    "--store",
    store,
    "--port",
    "0",
    "--json",
    ...flags,
  ];
  const child = spawn(process.execPath, args, {
    cwd,
    env: { LOOPWRIGHT_TOKEN: TOKEN },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
  const call = (path, body, headers) =>
    new Promise((resolve, reject) => {
      const options = {
        agent,
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      };
      const sent = request(url + path, options, async (reply) => {
        const text = Buffer.concat(await reply.toArray().catch(() => [])).toString();
        if (reply.complete && reply.statusCode < 300) resolve(text);
        else reject(new Error(`${path}: ${reply.statusCode} ${text}`));
      });
      sent.on("error", reject).end(body && JSON.stringify(body));
    });
  return { call, kill: () => child.kill("SIGKILL") && once(child, "exit") };
}

const at = (sorted, share) => Number(sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))].toFixed(1));
function spread(times) {
  const sorted = times.toSorted((a, b) => a - b);
  return { "p50 ms": at(sorted, 0.5), "p95 ms": at(sorted, 0.95) };
}

async function lists() {
  const orders = (await import(join(cwd, "orders.mjs"))).default;
  const runtime = await open({ store: join(cwd, "full"), tasks: [orders], concurrency: 256 });
  for (let from = 0; from < STORED; from += 1000) {
    const page = Array.from({ length: Math.min(1000, STORED - from) }, (_, index) => order(from + index));
    await Promise.all(page.map((each) => runtime.start(orders, each, { id: `orders/${each.id}` })));
    await runtime.drain();
  }
  await runtime.close();
  const { call, kill } = await serve("full");
  const paths = [
    "api/runs",
    `api/runs?after=orders/A-${Math.floor(STORED / 2)}`,
    "api/runs?task=orders&status=failed",
    "api/runs?status=cancelled",
    "api/runs?reason=needs_input",
    "api/runs?reason=none",
    "api/runs?since=2020-01-01",
    "api/runs?until=2020-01-01",
    `api/runs?search=${encodeURIComponent("耳机")}`,
    "api/runs?search=ORD-2026-12",
    "api/runs?search=nothing+has+this",
    "api/runs?search=colour&status=cancelled",
    "api/requests",
    "api/overview",
    "metrics",
  ];
  const rows = {};
  for (const path of paths) {
    const times = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const began = performance.now();
      await call(path);
      times.push(performance.now() - began);
    }
    rows[decodeURIComponent(path)] = { ...spread(times), "most ms": Math.round(Math.max(...times)) };
  }
  await kill();
  console.log(`Reading, with ${STORED} runs stored, ${SAMPLES} requests each`);
  console.table(rows);
}

/** Starts runs as fast as they are accepted, kills the server in the midst of it, and looks for each accepted run. */
async function starts(store, ...flags) {
  const { call, kill } = await serve(store, ...flags);
  const [accepted, times, began] = [[], [], performance.now()];
  let [number, killed] = [STORED, false];
  const client = async () => {
    while (!killed) {
      const [input, sent] = [order(number++), performance.now()];
      accepted.push(
        JSON.parse(await call("api/runs", { task: "orders", input }, { "idempotency-key": input.order })).id,
      );
      times.push(performance.now() - sent);
    }
  };
  const clients = Array.from({ length: CLIENTS }, () => client().catch((error) => killed || Promise.reject(error)));
  await Promise.race([new Promise((resolve) => setTimeout(resolve, SECONDS * 1000)), ...clients]);
  killed = true;
  const seconds = (performance.now() - began) / 1000;
  await kill();
  await Promise.all(clients);
  const runtime = await open({ store: join(cwd, store), paused: true });
  const found = await Promise.all(accepted.map((id) => runtime.get(id)));
  await runtime.close();
  const [lost, executed] = [
    found.filter((run) => !run).length,
    found.filter((run) => run && run.status !== "queued").length,
  ];
  if (lost > 0) process.exitCode = 1;
  return {
    "a second": Math.round(accepted.length / seconds),
    ...spread(times),
    accepted: accepted.length,
    executed,
    lost,
  };
}

try {
  await lists();
  console.log(`Starts with an idempotency key, from ${CLIENTS} clients, ended by SIGKILL after ${SECONDS} s`);
  console.table({
    "executing too, on the full store": await starts("full"),
    "--no-worker": await starts("empty", "--no-worker"),
  });
} finally {
  agent.destroy();
  rmSync(cwd, { recursive: true, force: true });
}
