import { agent, model } from "loopwright";
import { skills } from "loopwright/skills";
import { z } from "zod";

export default agent({
  name: "reminders",
  model: model("openai-compatible:my-model", { url: process.env.MODEL_URL ?? "http://127.0.0.1:8080/v1" }),
  input: z.object({ id: z.string(), note: z.string() }),
  skills: skills(new URL("./skills", import.meta.url), { trust: ["invoice-reminder"] }),
});
