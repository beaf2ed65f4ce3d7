import { model, open } from "loopwright";
import { loadYaml } from "loopwright/yaml";

const recipe = await loadYaml(new URL("replies.yaml", import.meta.url));
const reply = recipe.task({ model: model("openai-compatible:my-model", { url: process.env.MODEL_URL }) });
const runtime = await open({ store: ".loopwright", tasks: [reply], secrets: recipe.secrets });
const letter = { id: "L1", customer: "Sample Bakery", letter: "Where is my order?" };
console.log((await runtime.run(reply, letter, { id: "reply/L1" })).status);
await runtime.close();
