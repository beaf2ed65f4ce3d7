import { messageOf } from "../journal/errors.js";
import type { Asked } from "../journal/events.js";
import type { Json, JsonObject } from "../journal/json.js";
import { parseRecorded } from "../runtime/recorded.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import type { Answer, Step } from "../runtime/step.js";
import { worded } from "../runtime/wording.js";
import type { Contract } from "./tool-contract.js";

export type Ruling = { answer: Answer } & (
  | { is: "happened"; output: Json | undefined }
  | { is: "absent" | "again" | "rejected" }
);

/** A worker that was taken for dead may only be frozen or cut off. */
const LINGERS = {
  en: " The worker that began it may still be alive, and may yet do it. Make sure that it has stopped before you say no.",
  zh: " 发起该操作的工作进程可能仍在运行，稍后仍可能执行。答复“未执行”之前，请先确认该进程已停止。",
};

function schemaFor(contract: Contract): JsonObject {
  const { $schema: _, ...output } = jsonSchemaOf(contract.output) ?? {};
  return {
    type: "object",
    properties: {
      happened: { type: "boolean", description: "true takes it as done; false runs it again." },
      // A schema with references of its own cannot be nested, and the run checks the output anyway.
      output: JSON.stringify(output).includes('"$ref"') ? {} : output,
    },
    required: ["happened"],
  };
}

/** Asks a person whether an effect happened. No signal withdraws this request; a late result does, and gives undefined. */
export async function askWhetherItHappened(
  step: Step,
  contract: Contract,
  facts: { args: Json | undefined; key: string; why: string; lingers: boolean },
): Promise<Ruling | undefined> {
  const { env } = step.slice;
  const summary = {
    en: `${contract.name} may or may not have happened. Look it up in the outside system and say which. Cause: ${facts.why}${facts.lingers ? LINGERS.en : ""}`,
    zh: `无法确定 ${contract.name} 是否已执行。请到对方系统查询后答复。原因：${facts.why}${facts.lingers ? LINGERS.zh : ""}`,
  };
  const asked: Asked = {
    kind: "escalation",
    reason: "in_doubt",
    priority: "high",
    ...worded(summary),
    schema: schemaFor(contract),
    retry: true,
  };
  const data = { tool: contract.name, arguments: facts.args ?? null, key: facts.key };
  const position = step.record?.attempts.length;
  for (let take = 0; ; take++) {
    const key = `doubt ${position} ${take}`;
    let answer = step.answerTo(step.path, key);
    for (; !answer; answer = step.answerTo(step.path, key)) {
      await step.park(step.want(step.path, key, asked, data));
      if (step.record?.attempts.length !== position) return undefined;
    }
    if (answer.decision === "reject") return { is: "rejected", answer };
    if (answer.decision === "retry") return { is: "again", answer };
    const { happened, output = contract.output ? {} : undefined } = answer.payload as {
      happened: boolean;
      output?: Json;
    };
    if (!happened) return { is: "absent", answer };
    try {
      const what = `The output given by ${answer.by}`;
      return {
        is: "happened",
        answer,
        output: env.vault.encode(await parseRecorded(env, contract.output, output, "INVALID_OUTPUT", what), what),
      };
    } catch (error) {
      Object.assign(asked, worded(summary, messageOf(error)));
    }
  }
}
