// A run is exported, replayed against two versions of its agent, and forked. The model is scripted.
import { writeFile } from "node:fs/promises";
import { agent, open } from "loopwright";
import { exportRun, fork, replay } from "loopwright/evals";
import { assertReplays, scriptedModel } from "loopwright/testing";

const model = scriptedModel(["Hello, Ann.", { expect: "French", text: "Bonjour, Ann." }]);
const greeter = agent({ name: "greeter", model, instructions: "Greet warmly." });
const curt = agent({ name: "greeter", model, instructions: "Greet briefly." });

const runtime = await open();
await runtime.run(greeter, "Ann", { id: "greeting" });

await writeFile("greeting.json", await exportRun(runtime, "greeting"));
const { difference, message } = await replay(curt, "greeting.json");
const { id } = await fork(runtime, greeter, "greeting", { at: "turn 1", instructions: "Greet in French." });
const forked = await runtime.result(id);
await runtime.close();

await assertReplays(greeter, "greeting.json");
console.log(difference?.step, forked.output);
console.log(message);
