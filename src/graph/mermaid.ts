import type { AnyTask } from "../runtime/context.js";
import type { Outline, OutlineNode } from "../runtime/outline.js";

const SHAPES: Record<OutlineNode["kind"], [string, string]> = {
  function: ["[", "]"],
  task: ["[", "]"],
  graph: ["[[", "]]"],
  tool: ["[/", "/]"],
  agent: ["([", "])"],
  loop: ["{{", "}}"],
};

/** Text that stays text: whatever Mermaid, Markdown or HTML could read as markup becomes an entity. */
const quoted = (...lines: (string | undefined)[]): string =>
  `"${lines
    .filter(Boolean)
    .map((line) =>
      String(line)
        .replace(/\s+/g, " ")
        .replace(/["#&<>`|\\*%$~\p{Cc}]/gu, (sign) => `#${sign.codePointAt(0)};`),
    )
    .join("<br/>")}"`;

function linesOf({ start, nodes, edges }: Outline, prefix: string): string[] {
  const ids = new Map(nodes.map(({ name }, index) => [name, `${prefix}${index + 1}`]));
  const boxes = nodes.flatMap(({ name, kind, remark, inside }) => {
    const id = ids.get(name) as string;
    if (!inside) return [`${id}${SHAPES[kind][0]}${quoted(name, remark)}${SHAPES[kind][1]}`];
    return [
      `subgraph ${id} [${quoted(remark ? `${name}: ${remark}` : name)}]`,
      ...linesOf(inside, `${id}_`).map((line) => `  ${line}`),
      "end",
    ];
  });
  const arrows = edges.map(
    ({ from, to, label, error }) =>
      `${ids.get(from)} ${error ? "-.->" : "-->"}${label ? `|${quoted(label)}|` : ""} ${ids.get(to)}`,
  );
  return [`${prefix}0((" "))`, ...boxes, ...start.map((name) => `${prefix}0 --> ${ids.get(name)}`), ...arrows];
}

/** A task with no shape of its own is one box, with the tasks that it can be seen to call. */
export function outlineOf({ name, kind, outline, parts = [] }: AnyTask): Outline {
  if (outline && outline.nodes.length > 0) return outline;
  const called = parts.filter((part) => part.name !== name);
  return {
    start: [name],
    nodes: [{ name, kind }, ...called.map((part) => ({ name: part.name, kind: part.kind }))],
    edges: called.map((part) => ({ from: name, to: part.name, label: "may call" })),
  };
}

/** A task as a Mermaid flowchart. */
export function toMermaid(task: AnyTask): string {
  return ["flowchart TD", ...linesOf(outlineOf(task), "n").map((line) => `  ${line}`)].join("\n");
}
