import { graph, task } from "loopwright";
import { z } from "zod";

// A state machine is a graph with one active node: each state waits for an event, and takes the first edge that holds.
const Event = z.enum(["coin", "push", "close"]);
const next = task({ name: "next", run: (_, ctx) => ctx.waitFor("event", { schema: Event }) });

export default graph({
  name: "turnstile",
  nodes: {
    locked: { task: next, take: "first" },
    unlocked: { task: next, take: "first" },
    closed: () => "closed",
  },
  edges: [
    { from: "locked", to: "closed", when: ({ outputs }) => outputs.locked === "close" },
    { from: "locked", to: "unlocked", when: ({ outputs }) => outputs.locked === "coin" },
    { from: "locked", to: "locked", otherwise: true, max: 1000 },
    { from: "unlocked", to: "locked", when: ({ outputs }) => outputs.unlocked === "push", max: 1000 },
    { from: "unlocked", to: "unlocked", otherwise: true, max: 1000 },
  ],
  result: ({ visits }) => ({ unlockings: visits.unlocked }),
});
