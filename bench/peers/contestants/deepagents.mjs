import { createDeepAgent } from "deepagents";
import { drive } from "./langchain-parts.mjs";

export function setUp(job) {
  const interruptOn = job.approval ? { [job.script.tool.name]: true } : undefined;
  return drive(job, (parts) => createDeepAgent({ ...parts, interruptOn }));
}
