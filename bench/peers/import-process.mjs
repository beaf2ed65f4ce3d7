// One sample of a cold start: a package alone, or else a contestant's imports and then its first run of one step.
import { CONTESTANTS, load } from "./contestants.mjs";

const { name, folder, alone } = JSON.parse(process.argv[2]);

async function timed(work) {
  const began = performance.now();
  return { value: await work(), ms: performance.now() - began };
}

const imported = await timed(() => (alone ? import(name) : load(name)));
if (alone) process.send({ ms: imported.ms });
else {
  // These come after the import, so that it finds none of Node's own modules loaded for it.
  await import("./offline.mjs");
  const script = new (await import("./script.mjs")).Script();
  const plan = script.plan(1);
  const first = await timed(async () => {
    const contestant = await imported.value.setUp({ folder, script, steps: 1, ...CONTESTANTS[name].options });
    return contestant.run(plan);
  });
  if (first.value.answer !== plan.answer) throw new Error(`The first run gave ${JSON.stringify(first.value)}.`);
  process.send({ ms: imported.ms, firstAnswerMs: imported.ms + first.ms });
}
