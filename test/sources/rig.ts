import { createHmac } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { task } from "loopwright";
import { onTestFinished, vi } from "vitest";
import { z } from "zod";
import { until } from "../support/command.js";

const Order = z.object({ id: z.string(), cents: z.number().int(), password: z.string().optional() });
export const orders = task({ name: "orders", input: Order, run: async ({ cents }) => cents });
export const anything = task({ name: "anything", input: z.unknown(), run: async (input) => input });

/** An order that waits to hear that it was paid. */
export const checkout = task({
  name: "checkout",
  input: z.object({ id: z.string() }),
  run: async (_, ctx) => ctx.waitFor("paid"),
});

export const SECRET = `whsec_${Buffer.from("a key for the tests, long enough").toString("base64")}`;

export function withEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value as string);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** The headers of Standard Webhooks. */
export function signed(id, body, { secret = SECRET, at = Date.now() } = {}) {
  const time = String(Math.floor(at / 1000));
  const hmac = createHmac("sha256", Buffer.from(secret.slice(6), "base64"))
    .update(`${id}.${time}.`)
    .update(body);
  return { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": `v1,${hmac.digest("base64")}` };
}

/** Posts a signed message with a client that has no token. */
export function deliver(client, path, id, data, headers = {}) {
  const body = typeof data === "string" || data instanceof Uint8Array ? data : JSON.stringify(data);
  return client.post(`/hooks/${path}`, body, { ...signed(id, body), ...headers });
}

/** A source of the test's own, which hands over whatever it is given. */
export function byHand(options = {}) {
  const source = {
    name: "hand",
    kind: "test",
    ...options,
    take: undefined,
    open(inlet) {
      source.take = inlet.take;
      return {};
    },
  };
  return source;
}

export const idsIn = async ({ runtime }) => (await runtime.runs({ limit: 100_000 })).map(({ id }) => id);
export const lettersOf = async ({ admin }) => (await admin.get("/api/dead-letters?limit=500")).body.deadLetters;
export const stateOf = async ({ admin }) => (await admin.get("/api/loops")).body.loops[0].sources[0];

export async function when(read, holds) {
  let value: Awaited<ReturnType<typeof read>>;
  await until(async () => {
    value = await read();
    return holds(value);
  });
  return value;
}

/** Every byte of a store, as text. */
export const bytesIn = (store) =>
  readdirSync(store, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(join(store, name), "latin1"))
    .join("\n");

/** A row of a shop's export, for an order that has not been sent. */
export const refundRow = (id, more = {}) => ({
  退款编号: id,
  订单号: `order-${id}`,
  商品名称: "衬衫",
  实付金额: "99.00",
  订单状态: "待发货",
  ...more,
});
