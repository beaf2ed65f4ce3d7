// What telemetry adds to a run of three steps, and whether every span arrives. Usage: node bench/telemetry.mjs [runs] 2>/dev/null
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { open, task } from "../dist/index.js";
import { telemetry } from "../dist/telemetry.js";

const RUNS = Number(process.argv[2] ?? 10_000);
const work = task({
  name: "work",
  async run(n, ctx) {
    for (const name of ["a", "b", "c"]) await ctx.step(name, () => n);
  },
});

let spans = 0;
const receiver = createServer(async (request, response) => {
  spans += (await text(request)).split("loopwright.run.id").length - 1;
  response.end();
}).listen(0, "127.0.0.1");
await once(receiver, "listening");
for (const name of Object.keys(process.env)) if (name.startsWith("OTEL_")) delete process.env[name];

async function measure(name, options) {
  const store = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
  const runtime = await open({ store, tasks: [work] });
  const watching = options && (await telemetry(runtime, options));
  const before = process.cpuUsage();
  await Promise.all(Array.from({ length: RUNS }, (_, n) => runtime.start(work, n)));
  await runtime.drain();
  await watching?.close();
  const { user, system } = process.cpuUsage(before);
  console.log(`${name}: ${Math.round((user + system) / RUNS)} µs of CPU a run, ${spans} spans received`);
  await runtime.close();
  rmSync(store, { recursive: true });
}

await measure("warming up", undefined);
await measure("no telemetry", undefined);
await measure("logs and metrics", {});
process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT = `http://127.0.0.1:${receiver.address().port}`;
await measure("with traces", {});
receiver.close();
