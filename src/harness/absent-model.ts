import { LoopwrightError } from "../journal/errors.js";
import type { LanguageModel, Model } from "./model.js";

/** Stands in when a run that began with a model resumes in a process that has none, so that the run waits for one. */
export const ABSENT_MODEL: LanguageModel = {
  specificationVersion: "v3",
  provider: "no-model",
  modelId: "given",
  doStream: () =>
    Promise.reject(
      new LoopwrightError("NO_MODEL", "This run needs a model. Run with --model and retry, or reject this request."),
    ),
};

/** `provider:id`, for a report. */
export function nameOfModel(model: Model | LanguageModel): string {
  return "name" in model ? model.name : `${model.provider}:${model.modelId}`;
}
