import type { Run } from "../runtime/views.js";
import type { Language } from "../runtime/wording.js";
import { inLanguage } from "../runtime/wording.js";
import type { Prepared } from "./intake.js";
import { MOST } from "./views/shown.js";
import { cellOf, clipped } from "./views/values.js";

export { hintsOf } from "./views/hints.js";
export { outputsOf } from "./views/outputs.js";
export { panelsOf } from "./views/panels.js";
export type { Subject } from "./views/shown.js";

export function headingsOf(prepared: Prepared | undefined, lang: Language): string[] {
  return (prepared?.recipe.views?.result ?? []).map(({ label }) => inLanguage(label, lang));
}

export function cellsOf(prepared: Prepared | undefined, run: Run, lang: Language): string[] {
  return (prepared?.recipe.views?.result ?? []).map((column) => clipped(cellOf(run.result, column, lang), MOST.cell));
}
