import { setImmediate as breath, setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { broker } from "loopwright/sources";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { served } from "../support/service.js";
import { checkout, lettersOf } from "./rig.js";

test("from a user's broker that repeats and loses acknowledgements, each key's messages arrive once and in order", async () => {
  const message = fc.record({ key: fc.constantFrom("A", "B", "C"), isPoison: fc.boolean(), slowness: fc.nat(3) });
  const property = fc.asyncProperty(
    fc.array(message, { maxLength: 20 }),
    fc.array(fc.boolean()),
    async (sent, lost) => {
      const log = [..."ABC"].map((key) => ({ key, text: JSON.stringify({ key }) }));
      for (const [n, { key, isPoison, slowness }] of sent.entries())
        log.push({ key, text: isPoison ? "{" : JSON.stringify({ key, n, slowness }) });
      const messages = log.map(({ key, text }, offset) => ({ id: String(offset), key, body: Buffer.from(text) }));
      let [offset, acks] = [0, 0];
      const source = broker<{ key: string; n?: number; slowness?: number }>({
        batch: 7,
        open: () => ({
          read: (limit) => delay(1, messages.slice(offset, offset + limit)),
          async ack(read) {
            if (!lost[acks++]) offset += read.length;
          },
        }),
        async map({ key, n, slowness = 0 }) {
          for (let turn = 0; turn < slowness; turn++) await breath();
          return n === undefined ? { item: { id: key } } : { signal: "step", run: `checkout/${key}`, value: n };
        },
      });
      const it = await served([{ loop: checkout, sources: [source] }], { worker: false });
      await until(() => offset === messages.length);
      for (const key of "ABC") {
        const signals = (await it.runtime.events(`checkout/${key}`)).slice(1).map(({ payload }) => payload);
        expect(signals).toEqual(sent.flatMap((each, n) => (each.key === key && !each.isPoison ? [n] : [])));
      }
      expect(await lettersOf(it)).toHaveLength(sent.filter(({ isPoison }) => isPoison).length);
      await it.service.close();
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 20 });
});
