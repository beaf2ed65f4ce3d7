// A carrier that is down for two seconds. The waits are short here, so that the whole outage can be watched.
import { setTimeout as delay } from "node:timers/promises";
import { open, ToolFailure, task, tool } from "loopwright";
import { supervise } from "loopwright/supervisor";

let [backAt, shipped] = [0, 0];
const ship = tool({
  name: "ship",
  effect: "idempotent",
  retry: { attempts: 6 },
  run() {
    backAt ||= Date.now() + 2000;
    if (Date.now() < backAt) throw new ToolFailure("The carrier cannot be reached.", { retry: true });
    shipped++;
  },
});
const orders = task({ name: "orders", run: (order: number, ctx) => ctx.call("ship", ship, order) });

const runtime = await open({ store: ".loopwright", tasks: [orders] });
await supervise(runtime, {
  rules: { recovery: { probe: "500ms" } },
  onDecision: (decision) => console.log(decision.summary),
});

for (let order = 0; order < 20; order++) await runtime.start(orders, order);
while (shipped < 20) await delay(100);
console.log(`Shipped ${shipped}`);
await runtime.close();
