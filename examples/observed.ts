import { open, task } from "loopwright";
import { telemetry } from "loopwright/telemetry";
import { z } from "zod";

const quote = task({
  name: "quote",
  input: z.object({ kilos: z.number() }),
  run: async ({ kilos }, ctx) => ({ cents: kilos * (await ctx.step("rate", async () => 120)) }),
});

const runtime = await open({ store: ".loopwright", tasks: [quote] });
const watching = await telemetry(runtime, {
  loops: [quote],
  detail: "business",
  fields: ({ result }) => ({ cents: (result as { cents: number }).cents }),
});
await runtime.run(quote, { kilos: 3 });
console.log(await watching.metrics());
await runtime.stop();
await watching.close();
await runtime.close();
