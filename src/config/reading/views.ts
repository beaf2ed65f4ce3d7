import { z } from "zod";
import { isObject } from "../../journal/json.js";
import { faultsInViews } from "../../sources/views/check.js";
import { FORMATS, type Views } from "../../sources/views/declared.js";
import { both, say } from "../problems.js";
import { byName, choice, flag, may, named, text } from "./parts.js";
import { leaf, oneKind, oneOrMore, placeOf, read, shortOr } from "./walk.js";

const wording = named("wording", shortOr(text, z.strictObject({ zh: text, en: text })), "Text, or zh and en.");
const words = may(byName(wording), "Words for its values.");
const Field = z.strictObject({
  label: wording,
  field: text,
  format: may(choice(FORMATS), "money is an integer in hundredths, and amount is in whole units, such as 12.5."),
  currency: may(text, "A code such as CNY, or a path such as result.currency."),
  words,
});
const columns = oneOrMore(named("column", Field));
const only = named(
  "place",
  z.strictObject({
    page: choice(["run", "request"]).optional(),
    reason: may(oneOrMore(text), "Only beside a request with one of these reasons."),
    tool: may(oneOrMore(text), "Only beside a request about a call of one of these tools."),
  }),
);
const titled = { title: wording, only: may(only, "Default: on the run's page, and beside each request.") };
const Output = z.strictObject({ output: text });
const panel = oneKind({
  fields: z.strictObject({ ...titled, fields: oneOrMore(Field.extend({ strong: flag.optional() })) }),
  text: z.strictObject({ ...titled, text: shortOr(text, Output) }),
  table: z.strictObject({ ...titled, table: text, columns }),
  redline: z.strictObject({ ...titled, redline: z.strictObject({ before: text, after: text }) }),
});
const Hint = z.strictObject({
  label: wording,
  description: wording.optional(),
  format: may(choice(["text", "money"]), "money is an integer in hundredths."),
  words,
});
const Written = z.strictObject({
  result: may(columns, "The columns of a list of runs. Their paths are within the result."),
  panels: may(oneOrMore(named("panel", panel)), "Their paths begin with input, result or data."),
  answers: may(byName(Hint), "Words for the fields of an answer or an edit, by name."),
  files: may(
    oneOrMore(named("file", z.strictObject({ name: text, label: wording.optional(), text }))),
    "Texts in the input or result that can be downloaded.",
  ),
});

/** A file's views, with what a recipe would refuse in them put at its line. */
export const ViewsPart = leaf<Views>(Written.clone(), (node, source, key) => {
  const before = source.problems.count;
  const views = read(Written, node, source, key);
  for (const { path, message } of source.problems.count > before ? [] : faultsInViews(views)) {
    const [last, within] = [String(path.at(-1)), path.slice(1, -1)];
    const holder = within.reduce<unknown>((part, step) => Reflect.get(part as object, step), views);
    const at = isObject(holder) ? placeOf(holder, last) : node.at;
    source.problems.add(at, both(say(`"${last}"`, `“${last}”`), message));
  }
  return views;
});
