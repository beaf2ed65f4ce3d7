import { isRecord, own, type RequestDetail } from "../api/shapes.js";
import { type Field, fieldOf, type Wording } from "../form/fields.js";
import type { Words } from "../words/en.js";

/** One way to settle a request. */
export interface Choice {
  name: keyof Words["choices"];
  route: "approve" | "reject" | "answer" | "retry";
  /** What is filled in for it. */
  field?: Field;
  /** How much more of a limit is given. */
  grant?: Field;
  /** What is sent beside the note and the grant, given the field's value. */
  body?(value: unknown): Record<string, unknown>;
}

/** Only trying again can help with these. */
const OUTSIDE_CAUSES = ["crashing", "daily_spend", "changed_code", "model_unavailable", "server_unavailable"];
const DURATIONS: Record<string, number> = { time: 60, deadline: 3600 };

export const GRAVE: Choice["name"][] = ["reject", "absent", "abandon", "stopUndoing", "override", "end"];

/** A choice that might repeat or lose an effect is never made for the reader. */
export const needsThought = ({ reason }: RequestDetail): boolean =>
  ["in_doubt", "undo_failed", "invariant"].includes(reason);

export function grantOf({ name }: Field, amount: unknown): Record<string, unknown> | undefined {
  if (typeof amount !== "number") return undefined;
  const seconds = own(DURATIONS, name);
  return { [name]: seconds ? `${Math.ceil(amount * seconds)}s` : amount };
}

function grantField(unit: string, required: boolean, wording: Wording, words: Words): Field {
  const type = unit === "usd" || own(DURATIONS, unit) ? "number" : "integer";
  const field = fieldOf({ type, exclusiveMinimum: 0 }, { ...wording, hints: {} }, [unit], required);
  return { ...field, id: "grant", label: own(words.inbox.grant, unit) ?? unit };
}

function editing({ data, schema, editable }: RequestDetail, wording: Wording): Choice[] {
  if (!isRecord(data)) return [];
  const described = fieldOf(schema, wording, [], true, data);
  const all =
    described.kind === "group"
      ? described.fields
      : Object.entries(data).map(([name, value]) => fieldOf({ type: typeof value }, wording, [name], true, value));
  // An edit can replace an argument, but not take it away.
  const fields = all
    .filter(({ name }) => editable?.includes(name) ?? true)
    .map((field) => ({ ...field, required: field.initial !== undefined }));
  const body = (value: unknown): Record<string, unknown> => ({
    set: Object.fromEntries(
      Object.entries(value as object).filter(([name, now]) => JSON.stringify(now) !== JSON.stringify(own(data, name))),
    ),
  });
  const field: Field = { ...described, kind: "group", fields, initial: undefined };
  return fields.length > 0 ? [{ name: "edit", route: "approve", field, body }] : [];
}

function aboutDoubt({ schema }: RequestDetail, wording: Wording, words: Words): Choice[] {
  const output = fieldOf(schema, wording, [], true).fields.find(({ name }) => name === "output");
  const isDescribed = output && Object.keys(output.schema).some((key) => output.schema[key] !== undefined);
  const field = isDescribed ? { ...output, label: words.inbox.found, required: output.kind === "group" } : undefined;
  return [
    { name: "happened", route: "answer", field, body: (found) => ({ value: { happened: true, output: found } }) },
    { name: "absent", route: "answer", body: () => ({ value: { happened: false } }) },
    { name: "again", route: "retry" },
    { name: "abandon", route: "reject" },
  ];
}

export function choicesFor(request: RequestDetail, words: Words): Choice[] {
  const { kind, reason, schema, needs, tool, hints } = request;
  const wording = { hints, yes: words.common.yes, no: words.common.no };
  const root = schema ? fieldOf(schema, wording, [], true) : undefined;
  const field = root && { ...root, label: root.label || words.form.value };
  const reject: Choice = { name: "reject", route: "reject" };
  const retry: Choice[] = request.retry ? [{ name: "retry", route: "retry" }] : [];
  if (kind === "approval" && tool !== undefined)
    return [{ name: "approve", route: "approve" }, ...editing(request, wording), reject];
  if (kind === "approval") return [{ name: "approve", route: "approve", field, body: (set) => ({ set }) }, reject];
  const asks = (name: string): boolean => root?.fields.some((each) => each.name === name) ?? false;
  if (reason === "in_doubt" && asks("happened")) return aboutDoubt(request, wording, words);
  if (reason === "undo_failed" && asks("undone"))
    return [
      { name: "undone", route: "answer", body: () => ({ value: { undone: true } }) },
      { name: "undoAgain", route: "answer", body: () => ({ value: { undone: false } }) },
      { name: "stopUndoing", route: "reject" },
    ];
  if (reason === "invariant" && !schema)
    return [
      { name: "recheck", route: "retry" },
      { name: "override", route: "answer" },
      { name: "end", route: "reject" },
    ];
  if (OUTSIDE_CAUSES.includes(reason) && request.retry && !schema) return [...retry, reject];
  const unit = needs ?? (reason === "max_rounds" ? "rounds" : undefined);
  const grant = unit === undefined ? undefined : grantField(unit, needs !== undefined, wording, words);
  const name = field ? "answer" : grant ? "grant" : "guide";
  return [{ name, route: "answer", field, grant, body: (value) => ({ value }) }, ...(grant ? [] : retry), reject];
}
