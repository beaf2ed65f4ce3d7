import type { Conversation } from "../harness/conversation.js";
import { Archive } from "../harness/equipment.js";
import { type Model, masking } from "../harness/model.js";
import { modelStep } from "../harness/model-call.js";
import { modelOn } from "../harness/model-terms.js";
import type { JsonObject } from "../journal/json.js";
import { likenessOf } from "../runtime/likeness.js";
import type { Scope } from "../runtime/scope.js";
import type { StepSpec } from "../runtime/step.js";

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
  const spec = modelStep(modelIn(scope, own), { ...conversation.prompt(), json });
  const prompt = conversation.news();
  return {
    ...spec,
    prompt,
    async perform(step) {
      step.begin();
      const archive = new Archive(step.slice.env);
      const briefing = prompt.briefing && (await archive.keep(prompt.briefing));
      return { ...(await spec.perform(step)), briefing, likeness: likenessOf(prompt.messages) };
    },
  };
}
