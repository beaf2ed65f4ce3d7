import { isObject } from "../../journal/json.js";
import type { Language } from "../../runtime/wording.js";
import { inLanguage, isWording } from "../../runtime/wording.js";
import { wordsOf } from "../typed.js";
import type { ViewHint } from "./declared.js";
import { ownRequest } from "./own-requests.js";
import { MOST, type ShownField, type Subject } from "./shown.js";
import { clipped, labelFor } from "./values.js";

type Shape = Record<string, unknown>;

const DEEPEST = 6;
const ANSWER = { en: "Answer", zh: "答复" };

/** Each field by its path, with the objects that hold others. A field that may be null has its fields one level down. */
function fieldsIn(shape: Shape, path: string[]): [string[], Shape][] {
  const forms = [shape, ...(Array.isArray(shape.anyOf) ? shape.anyOf : [])];
  const { properties } = forms.find((form) => isObject(form) && isObject(form.properties)) ?? {};
  return Object.entries(path.length < DEEPEST ? (properties ?? {}) : {}).flatMap(([key, given]) => {
    const inner = isObject(given) ? given : {};
    return [[[...path, key], inner], ...fieldsIn(inner, [...path, key])] as [string[], Shape][];
  });
}

function hintOf(name: string, shape: Shape, declared: ViewHint | undefined, lang: Language): ShownField {
  const own = (key: string): string | undefined => (typeof shape[key] === "string" && shape[key]) || undefined;
  const title = isWording(shape.titles) ? shape.titles : own("title");
  const label = inLanguage(declared?.label ?? title ?? name, lang);
  const more = shape.description === shape.title ? undefined : own("description");
  const description = inLanguage(declared?.description ?? more ?? label, lang);
  const words = [
    ...Object.entries(wordsOf(shape, lang)).map(([value, word]) => [value, String(word)]),
    ...Object.entries(declared?.words ?? {}).map(([value, word]) => [value, inLanguage(word, lang)]),
  ];
  return {
    label: clipped(label, MOST.label),
    ...(description !== label && { description: clipped(description, MOST.value) }),
    ...(declared?.format && { format: declared.format }),
    ...(words.length > 0 && { words: Object.fromEntries(words) }),
  };
}

/** Words for the fields of a request's schema, by dotted name. An answer that is no object is the field `value`. */
export function hintsOf({ prepared, request, lang }: Subject): Record<string, ShownField> {
  if (!request?.schema) return {};
  const declared = new Map(Object.entries({ ...prepared?.recipe.views?.answers, ...ownRequest(request)?.hints }));
  const fields = fieldsIn(request.schema, []).slice(0, MOST.hints);
  if (fields.length === 0 && request.schema.type !== "object")
    return { value: hintOf(ANSWER[lang], request.schema, declared.get("value"), lang) };
  return Object.fromEntries(
    fields.map(([path, shape]) => {
      const name = path.join(".");
      return [name, hintOf(labelFor(path.at(-1) as string), shape, declared.get(name), lang)];
    }),
  );
}
