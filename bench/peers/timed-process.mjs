// One sample of one contestant: it warms up, waits for the parent to size its store, and then does the timed work.
import "./offline.mjs";
import { once } from "node:events";
import { CONTESTANTS, load } from "./contestants.mjs";
import { Script } from "./script.mjs";

const { name, folder, runs, steps, warmUp, limitMs = Number.POSITIVE_INFINITY } = JSON.parse(process.argv[2]);
let began;

function report(more) {
  const ms = performance.now() - began.at;
  const { user, system } = process.cpuUsage(began.cpu);
  const peakBytes = process.resourceUsage().maxRSS * 1024;
  process.send({ ms, cpuMs: (user + system) / 1000, peakBytes, ...script.tally, ...more });
}

/** The tool watches the time limit, since a loop that never yields would starve a timer. */
class Limited extends Script {
  execute(input) {
    if (!began || performance.now() - began.at < limitMs) return super.execute(input);
    report({ stopped: true });
    return once(process, "message");
  }
}

async function rightAnswers(plans) {
  const endings = await Promise.all(plans.map((plan) => contestant.run(plan)));
  const wrong = plans.findIndex(({ answer }, index) => endings[index].answer !== answer);
  if (wrong >= 0) throw new Error(`Expected "${plans[wrong].answer}", but got ${JSON.stringify(endings[wrong])}.`);
  return endings.length;
}

const script = new Limited();
const { setUp } = await load(name);
const contestant = await setUp({ folder, script, steps: Math.max(steps, warmUp.steps), ...CONTESTANTS[name].options });
for (let count = 0; count < warmUp.runs; count++) await rightAnswers([script.plan(warmUp.steps)]);
const plans = Array.from({ length: runs }, () => script.plan(steps));
for (const key in script.tally) script.tally[key] = 0;
process.send("warm");
await once(process, "message");

began = { cpu: process.cpuUsage(), at: performance.now() };
report({ answers: await rightAnswers(plans) });
await once(process, "message");
await contestant.close();
process.exit();
