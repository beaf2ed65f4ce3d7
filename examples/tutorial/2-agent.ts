import { agent } from "loopwright";
import { z } from "zod";
import findOrder from "./1-tool.js";
import model from "./model.js";

export default agent({
  name: "clerk",
  model,
  instructions: "A customer claims a refund. Look the order up, and propose an amount.",
  tools: [findOrder],
  output: z.object({ cents: z.number().int().positive() }),
  budget: { turns: 5 },
});
