export { type ApprovalOptions, approval } from "./graph/approval.js";
export { type FanOutOptions, fanOut, type Gathered } from "./graph/fan-out.js";
export { graph } from "./graph/graph.js";
export { toMermaid } from "./graph/mermaid.js";
export type {
  Arrival,
  Edge,
  Failure,
  GraphOptions,
  Join,
  Joined,
  Missing,
  NodeOptions,
  State,
  Work,
} from "./graph/options.js";
export { leadingTo, trace, type Visit } from "./graph/trace.js";
export type { Turning } from "./graph/transition.js";
export { type Difference, diff } from "./journal/changes.js";
