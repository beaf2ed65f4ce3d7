/** The shape of a task as data, for diagrams. */
export interface Outline {
  start: readonly string[];
  nodes: readonly OutlineNode[];
  edges: readonly { from: string; to: string; label?: string; error?: boolean }[];
  /** What to write beside it where it is drawn as one box. */
  remark?: string;
}

export interface OutlineNode {
  name: string;
  kind: "function" | "task" | "tool" | "agent" | "loop" | "graph";
  /** The name of its task. */
  task?: string;
  remark?: string;
  /** For a graph. */
  inside?: Outline;
}
