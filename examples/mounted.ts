import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { task } from "loopwright";
import { openService } from "loopwright/server";
import { z } from "zod";

const greet = task({
  name: "greet",
  input: z.object({ id: z.string(), name: z.string() }),
  run: async ({ name }) => `Hello, ${name}`,
});

const service = await openService({ loops: [greet], store: ".loopwright" });
const app = new Hono();
app.get("/", (c) => c.text("The shop"));
app.mount("/loops", service.fetch);

const address = { hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) };
const server = serve({ fetch: app.fetch, ...address }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}/loops/${service.token ? `#token=${service.token}` : ""}`),
);
process.once("SIGTERM", () => service.close().then(() => server.close()));
