import type { Recovery } from "./recovery-table.js";

/** An agent with this table ends as `failed` and `stuck` where another would escalate, so that its caller decides whom to ask. */
export const GIVE_UP: Recovery = {
  empty_reply: ["regenerate", "stop"],
  refusal: ["stop"],
  unusable_reply: ["feedback", "feedback", "stop"],
  repeated_action: ["feedback", "stop"],
  failure: ["backoff", "backoff", "stop"],
  no_progress: ["feedback", "stop"],
};
