import { recipe } from "loopwright";
import claims from "./4-graph.js";

export default recipe({
  task: claims,
  goals: {
    rewards: { "right first time": ({ rounds }) => (rounds === 0 ? null : rounds === 1) },
    objectives: { "needs no second round": { target: "90%", reward: "right first time" } },
  },
});
