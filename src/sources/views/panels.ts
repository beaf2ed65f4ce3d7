import { messageOf } from "../../journal/errors.js";
import type { Request } from "../../runtime/views.js";
import { inLanguage } from "../../runtime/wording.js";
import { valueAt } from "../value-at.js";
import { fieldsBody, plainPanels, tableBody, textBody } from "./bodies.js";
import type { ViewField, ViewPanel, ViewPlace } from "./declared.js";
import { ownRequest } from "./own-requests.js";
import { redlineOfFile, redlineOfTexts } from "./redline.js";
import { MOST, type PanelBody, type ShownOutput, type ShownPanel, type Subject } from "./shown.js";
import { type Roots, written } from "./values.js";

const WORDS = {
  data: { en: "Details", zh: "详情" },
  call: { en: "The call", zh: "调用内容" },
  input: { en: "Input", zh: "输入" },
  result: { en: "Result", zh: "结果" },
  failed: { en: "This cannot be shown: ", zh: "无法显示：" },
};

function fits({ page, reason, tool }: ViewPlace, request: Request | undefined): boolean {
  if (!request) return page !== "request" && !reason && !tool;
  const called = request.tool ?? (ownRequest(request) && valueAt(request.data, "tool"));
  return page !== "run" && (reason?.includes(request.reason) ?? true) && (tool?.includes(called as string) ?? true);
}

function pathsOf(panel: ViewPanel): string[] {
  if ("fields" in panel) return panel.fields.map(({ field }) => field);
  if ("redline" in panel) return "output" in panel.redline ? [] : [panel.redline.before, panel.redline.after];
  if ("table" in panel) return [panel.table];
  return typeof panel.text === "string" ? [panel.text] : [];
}

async function bodyOf(
  panel: ViewPanel,
  roots: Roots,
  outputs: readonly ShownOutput[],
  { lang }: Subject,
): Promise<PanelBody | undefined> {
  const read = (from: unknown, field: Omit<ViewField, "label">): string =>
    written(valueAt(from, field.field), field, roots, lang);
  if ("fields" in panel) {
    const fields = panel.fields.map((field) => ({
      label: inLanguage(field.label, lang),
      value: read(roots, field),
      ...(field.strong && { strong: true }),
    }));
    return fieldsBody(fields, lang);
  }
  const outputAt = (ending: string): ShownOutput | undefined => outputs.find(({ name }) => name.endsWith(ending));
  if ("text" in panel) {
    if (typeof panel.text === "string") return textBody(read(roots, { field: panel.text }));
    const bytes = await outputAt(panel.text.output)?.bytes();
    return textBody(new TextDecoder().decode(bytes?.subarray(0, 4 * MOST.text)));
  }
  if ("table" in panel) {
    const columns = panel.columns.map((column) => ({
      label: inLanguage(column.label, lang),
      cell: (item: unknown) => read(item, column),
    }));
    return tableBody([valueAt(roots, panel.table) ?? []].flat(), columns);
  }
  const { redline } = panel;
  if ("output" in redline) {
    const file = outputAt(redline.output);
    return file && redlineOfFile(file);
  }
  // A text that the run has yet to write is no deletion of the other.
  if ((valueAt(roots, redline.after) ?? null) === null) return undefined;
  return redlineOfTexts(read(roots, { field: redline.before }), read(roots, { field: redline.after }));
}

/**
 * The recipe's panels for a run or a request. What they leave a person without is shown plainly: the request's data if
 * none of them reads it, and the run's result and input if none has anything to show.
 */
export async function panelsOf(subject: Subject, outputs: readonly ShownOutput[]): Promise<ShownPanel[]> {
  const { prepared, run, input, request, lang } = subject;
  const roots = { input, result: run.result, data: request?.data };
  const declared: ShownPanel[] = [];
  let [showsData, showsAny] = [false, false];
  for (const panel of prepared?.recipe.views?.panels ?? []) {
    const title = inLanguage(panel.title, lang);
    if (!fits(panel.only ?? {}, request) || declared.some((each) => each.title === title)) continue;
    try {
      const body = await bodyOf(panel, roots, outputs, subject);
      if (!body) continue;
      declared.push({ title, ...body });
      showsAny = true;
      showsData ||= pathsOf(panel).some((path) => /^data\b/.test(path) && valueAt(roots, path) !== undefined);
    } catch (error) {
      subject.onFault?.(error);
      declared.push({ title, ...(textBody(WORDS.failed[lang] + messageOf(error)) as PanelBody) });
    }
  }
  const plain = (part: keyof typeof WORDS, value: unknown): ShownPanel[] => plainPanels(WORDS[part][lang], value, lang);
  const own = request && ownRequest(request)?.panels(request.data, lang);
  const asked = own ?? (showsData ? [] : plain(request?.tool ? "call" : "data", roots.data));
  const rest = showsAny ? [] : [...plain("result", run.result), ...plain("input", input)];
  return [...asked, ...declared, ...rest].slice(0, MOST.panels);
}
