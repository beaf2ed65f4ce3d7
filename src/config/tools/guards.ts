import type { McpToolOptions } from "../../harness/mcp/settings.js";
import type { Retry } from "../../harness/retry.js";
import type { JsonObject } from "../../journal/json.js";
import { condition, failureAt } from "../expressions/expression.js";
import { partsOf, render, textTemplate } from "../expressions/template.js";
import { given } from "../given.js";
import { both, say, suggestion } from "../problems.js";
import type { ServerTool, Spec } from "../reading/format.js";
import type { Source } from "../reading/scalars.js";
import type { Scalar } from "../reading/tree.js";
import { placeOf } from "../reading/walk.js";

type Written = Spec<typeof ServerTool>;

export const retryOf = (retry: Written["retry"]): Retry | undefined =>
  typeof retry === "number" ? { attempts: retry } : retry;

function approvalOf({ approval }: Written, input: JsonObject | undefined, source: Source): McpToolOptions["approval"] {
  if (!approval) return undefined;
  const { when, summary } = "kind" in approval ? { when: approval, summary: undefined } : approval;
  const holds = when ? condition(when, { input }, source) : () => true;
  const words = summary && textTemplate(summary, { input }, source);
  return (input) => holds({ input }) && (words?.({ input }) || true);
}

function keyFrom(key: Scalar, input: JsonObject | undefined, source: Source): (input: unknown) => string {
  const parts = partsOf(key, { input }, source);
  const own = parts.filter((part) => typeof part === "string").join("");
  return (input) => {
    const text = render(parts, { input });
    if (text !== own) return text;
    throw failureAt(source, key.at, key.text, "its data is empty, so it would not tell this effect from others.");
  };
}

/** The options that a tool of the file and one of an MCP server share. */
export function guardsOf(written: Written, input: JsonObject | undefined, source: Source): McpToolOptions {
  const { effect, timeout, editable, production, cost, key, scope } = written;
  if (key && !key.text.includes("{{")) {
    const en = "With no {{ }} in its key, every call would be the same effect. Write, for example, {{ input.id }}.";
    source.problems.add(
      key.at,
      say(en, "key 里没有 {{ }}，所有调用都会被当成同一次操作。请写成类似 {{ input.id }} 的形式。"),
    );
  }
  const known = Object.keys(input?.properties ?? {});
  for (const name of known.length > 0 ? (editable ?? []).filter((each) => !known.includes(each)) : []) {
    const cause = say(`The input has no field "${name}".`, `输入里没有“${name}”字段。`);
    source.problems.add(placeOf(written, "editable"), both(cause, suggestion(name, known)));
  }
  const touched = Object.entries(scope ?? {}).flatMap(([kind, node]) =>
    node ? [{ kind, make: textTemplate(node, { input }, source) }] : [],
  );
  return given({
    ...{ effect, timeout, editable, production, cost },
    retry: retryOf(written.retry),
    approval: approvalOf(written, input, source),
    key: key?.text.includes("{{") ? keyFrom(key, input, source) : undefined,
    scope: scope && ((input) => Object.fromEntries(touched.map(({ kind, make }) => [kind, make({ input })]))),
  });
}
