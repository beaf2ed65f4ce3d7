// One process of a trial. It opens the store, says that it is ready, and on the word does its one `action`.
import "./offline.mjs";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { load } from "./contestants.mjs";
import { Script } from "./script.mjs";

const { name, folder, options, action, request } = JSON.parse(process.argv[2]);

class WithEffect extends Script {
  /** As with a real model, a call that is asked for again gets a new id. */
  callId() {
    return `call_${randomUUID()}`;
  }

  /** The parent is the outside system. */
  async execute(input, key) {
    process.send({ effect: { key } });
    await once(process, "message");
    return super.execute(input);
  }
}

const script = new WithEffect();
const plan = script.plan(1);
const contestant = await (await load(name)).setUp({ folder, script, steps: 1, ...options });
process.send({ ready: true });
await once(process, "message");
const ending = await contestant[action](plan, request).catch((error) => ({
  error: error.code ?? error.id ?? error.message,
}));
if ("answer" in ending && ending.answer !== plan.answer) throw new Error(`The run gave "${ending.answer}".`);
await contestant.close();
process.send({ ending });
