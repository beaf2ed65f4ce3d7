import type { Conversation } from "../harness/conversation.js";
import { Archive } from "../harness/equipment.js";
import { type Model, masking } from "../harness/model.js";
import { modelStep } from "../harness/model-call.js";
import { modelOn } from "../harness/model-terms.js";
import type { JsonObject } from "../journal/json.js";
import type { Scope } from "../runtime/scope.js";
import { never, type StepSpec } from "../runtime/step.js";

/** A fork's model stands in for the agent's own, and sees no more personal data than that did. */
function modelIn({ slice, checking }: Scope, own: Model): Model {
  const terms = slice.state.fork?.[checking ? "checkerModel" : "model"];
  return terms && !slice.playback.revisit ? masking(modelOn(terms), own.mask) : own;
}

/**
 * A turn's model call. For `replay` it records what is new in its prompt: instructions and tools in the archive, which
 * holds each text once, and of the messages only a likeness, since other steps hold what they are made of.
 */
export function turnStep(scope: Scope, own: Model, conversation: Conversation, json: JsonObject | undefined): StepSpec {
  const { prompt, news, likeness } = conversation.next(json);
  const { kind, source, hash, perform } = modelStep(modelIn(scope, own), prompt);
  return {
    kind,
    source,
    hash,
    prompt: news,
    async perform(step) {
      step.begin();
      const briefing = news.briefing && (await new Archive(step.slice.env).keep(news.briefing));
      const result = await perform(step);
      result.briefing = briefing;
      result.likeness = likeness;
      return result;
    },
  };
}

/** The step for a turn that has ended, where no prompt need be made: resuming does not compare them. */
export function pastTurn(scope: Scope, name: string, conversation: Conversation): StepSpec | undefined {
  const record = scope.slice.playback.revisit ? undefined : scope.recordOf(name);
  if (!record?.ended) return undefined;
  conversation.pass(record.ended.hash ?? record.hash);
  return { kind: "model", perform: never };
}
