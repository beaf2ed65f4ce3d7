import { graph } from "loopwright";
import findOrder from "./1-tool.js";
import refund, { Claim } from "./3-loop.js";

export default graph({
  name: "claims",
  input: Claim,
  nodes: {
    find: findOrder,
    refund: { task: refund, input: ({ input }) => input },
    decline: () => "We cannot find that order.",
  },
  edges: [
    { from: "find", to: "refund", when: ({ get }) => get("find").paid !== null, label: "found" },
    { from: "find", to: "decline", otherwise: true },
  ],
});
