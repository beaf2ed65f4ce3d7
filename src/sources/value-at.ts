import { isObject } from "../journal/json.js";

function stepInto(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return /^\d+$/.test(key) ? value[Number(key)] : value.map((item) => stepInto(item, key));
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** The value at a dotted path. Past a list, a number picks an item, and a name gives that field of each. */
export function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce(stepInto, value);
}
