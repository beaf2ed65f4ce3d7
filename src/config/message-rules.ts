import { isObject } from "../journal/json.js";
import { checkKeys, checkName, misuse } from "../runtime/definition.js";
import type { Meaning, Source } from "../sources/source.js";
import { valueAt } from "../sources/value-at.js";

/** One way to read a message: as an item, or as a signal to the run of the item with this id. All are dotted paths. */
interface Rule {
  when?: Record<string, unknown>;
  item?: string;
  signal?: string;
  id?: string;
  value?: string;
}

function checkRule(rule: Rule): void {
  checkKeys(rule, "signal" in Object(rule) ? ["when", "signal", "id", "value"] : ["when", "item"], "A rule of map");
  const { when = {}, ...paths } = rule;
  if (!isObject(when) || Object.values(when).flat().some(isObject))
    throw misuse("map: when must give paths with their values, as in { data.status: paid }.");
  for (const [key, path] of Object.entries(paths)) checkName(path, `map: ${key}`);
  if (rule.signal && !rule.id) throw misuse("map: a signal needs id, the path of the id of the item that it is about.");
}

function meaningsBy({ item, signal, id = "", value }: Rule, data: unknown, loop: string): Meaning[] {
  const at = (path: string | undefined): unknown => {
    const found = path === undefined ? data : valueAt(data, path);
    if (found === undefined) throw new Error(`The message has nothing at "${path}".`);
    return found;
  };
  if (signal === undefined) return [at(item)].flat().map((each) => ({ item: each }));
  if (typeof at(id) === "object") throw new Error(`The message has no text or number at "${id}".`);
  return [{ signal, run: `${loop}/${at(id)}`, value: at(value) }];
}

/** The first rule whose `when` holds says what a message is. One that fits no rule is ignored. */
export function mapBy(written: unknown, loop: string): Source["map"] {
  const rules = [written].flat() as Rule[];
  if (rules.length === 0) throw misuse("map has no rule, so it would ignore everything.");
  rules.forEach(checkRule);
  return (data: unknown, { headers }) => {
    const holds = ([path, wanted]: [string, unknown]): boolean => {
      const header = /^\$headers\.(.+)/.exec(path)?.[1]?.toLowerCase();
      const found = header ? headers[header] : valueAt(data, path);
      return found !== undefined && [wanted].flat().some((each) => String(each) === String(found));
    };
    const rule = rules.find(({ when = {} }) => Object.entries(when).every(holds));
    return rule && meaningsBy(rule, data, loop);
  };
}
