import { messageOf } from "../journal/errors.js";
import type { Asked } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import type { Result } from "../runtime/frame.js";
import { rejection } from "../runtime/outcome.js";
import { jsonSchemaOf, parse } from "../runtime/schema.js";
import type { Step } from "../runtime/step.js";
import { lineageOf } from "../runtime/versions.js";
import { answered, request } from "../runtime/waiting.js";
import { isWording, type Wording, worded } from "../runtime/wording.js";
import { actsOutside, type Contract } from "./tool-contract.js";

/** The arguments that will run: as the tool gets them, and, where a person edited them, as the journal holds them. */
export interface Approved {
  input: unknown;
  edited?: Json;
}

const keyOf = (take: number): string => `approval ${take}`;

/** The tool boundary: references become secrets again, and the schema has its say. */
export async function parseArguments(step: Step, contract: Contract, args: Json | undefined): Promise<unknown> {
  return parse(
    contract.input,
    await step.slice.env.vault.reveal(args),
    "INVALID_INPUT",
    `The input of ${contract.name}`,
  );
}

export function wasAsked(step: Step): boolean {
  return step.slice.state.requests.size > 0 && step.slice.inbox.find(step.path, keyOf(0)).request !== undefined;
}

async function isNeeded(
  step: Step,
  { approval = false, effect }: Contract,
  input: unknown,
): Promise<boolean | Wording> {
  // A request that was put stands even if a deploy has relaxed the rule, and an effect that began is past asking.
  if (wasAsked(step)) return true;
  if (actsOutside(effect) && step.record?.attempts.length) return false;
  return typeof approval === "function" ? approval(input) : approval;
}

/** Waits for a person where the tool asks for one. Gives the arguments to run, or the result of a rejection. */
export async function approve(
  step: Step,
  contract: Contract,
  args: Json | undefined,
  input: unknown,
): Promise<Approved | Result> {
  const needed = await isNeeded(step, contract, input);
  if (!needed) return { input };
  const json = JSON.stringify(args ?? null);
  const shown = json.length > 300 ? `${json.slice(0, 300)}…` : json;
  const summary = isWording(needed)
    ? needed
    : { en: `Call ${contract.name} with ${shown}`, zh: `调用 ${contract.name}，参数为 ${shown}` };
  const asked: Asked = {
    kind: "approval",
    reason: "approval",
    priority: "normal",
    ...worded(summary),
    tool: contract.name,
    schema: jsonSchemaOf(contract.input),
    version: lineageOf(contract.input)?.version,
    editable: contract.editable && [...contract.editable],
  };
  for (let take = 0; ; take++) {
    const answer = await request(step, keyOf(take), asked, args);
    if (answer.decision !== "approve") return rejection(answer, "approval");
    if (answer.payload === undefined) return { input };
    try {
      const edited = answered(step, contract.input, answer);
      return { input: await parseArguments(step, contract, edited), edited };
    } catch (error) {
      Object.assign(asked, worded(summary, `The edit by ${answer.by} was refused. ${messageOf(error)}`));
    }
  }
}
