import { randomInt } from "node:crypto";
import type { Diagnosis } from "../harness/equipment.js";
import type { Model } from "../harness/model.js";
import { inScratchStore } from "../harness/scratch-store.js";
import { tool } from "../harness/tool.js";
import { agent } from "../loop/agent.js";

const MENDS: readonly [RegExp, string][] = [
  [
    /API key is missing|HTTP 40[13]/,
    "Set the provider's key in the environment or in .env, and check that it is still valid.",
  ],
  [/HTTP 402/, "Top up the account's balance."],
  [/HTTP 404/, "Check the model's id, and that --model-url is the base URL, which usually ends in /v1."],
  [/HTTP 429/, "Wait, or set the model's limits under models in loopwright.yaml."],
  [
    /HTTP (400|5\d\d)/,
    "Read the server's log. llama.cpp needs --jinja and a chat template that knows tools; vLLM needs --enable-auto-tool-choice.",
  ],
  [/silent|took over/, "The server is too slow or stuck. Read its log, or raise the model's timeouts."],
  [/./, "Start the server, and check --model-url."],
];

const mendFor = (detail: string): string | undefined => MENDS.find(([pattern]) => pattern.test(detail))?.[1];

/** Really calls a model, in a store of its own: once for a reply, and then for a tool call whose result it must pass on. */
export async function probeModel(given: Model): Promise<Diagnosis[]> {
  const model = {
    ...given,
    fallbacks: [],
    maxOutputTokens: Math.min(1024, given.maxOutputTokens),
    retry: { ...given.retry, attempts: 1 },
  };
  const code = String(randomInt(100_000, 1_000_000));
  const lookUp = tool({
    name: "get_door_code",
    description: "Gives today's door code.",
    effect: "read",
    run: () => ({ door_code: code }),
  });
  return inScratchStore({}, async (runtime) => {
    const check = `model ${model.name}`;
    const hello = await runtime.run(agent({ name: "hello", model, budget: { turns: 2 } }), "Say hello in one word.");
    if (hello.reason === "model_unavailable")
      return [{ check, status: "fault", detail: hello.detail ?? "", mend: mendFor(hello.detail ?? "") }];
    const findings: Diagnosis[] = [
      { check, status: "ok", detail: `It answered in ${hello.updatedAt - hello.createdAt} ms.` },
    ];
    if (!model.pricing())
      findings.push({
        check,
        status: "warning",
        detail: "Its price is not known, so costs show as 0.",
        mend: "For a dollar budget, give it a price.",
      });

    const asker = agent({
      name: "asker",
      model,
      tools: [lookUp],
      instructions: "Use your tool to answer.",
      budget: { turns: 4 },
    });
    const trip = await runtime.run(asker, "What is today's door code?");
    const called = (await runtime.observations(trip.id)).some(({ status }) => status === "success");
    if (called && trip.output?.includes(code))
      return [
        ...findings,
        { check: `${check} with tools`, status: "ok", detail: "It called a tool and used the result." },
      ];
    const down = trip.reason === "model_unavailable" ? (trip.detail ?? "") : undefined;
    const detail =
      down ?? (called ? "It called the tool, but did not pass on the result." : "It did not call the tool.");
    const mend = down
      ? mendFor(down)
      : "Use a model that was trained to call tools, and a chat template that shows them to it.";
    return [...findings, { check: `${check} with tools`, status: "fault", detail, mend }];
  });
}
