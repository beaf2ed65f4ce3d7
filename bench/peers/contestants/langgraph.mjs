// LangGraph's own prebuilt agent is deprecated in favour of this one.
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { drive } from "./langchain-parts.mjs";

export function setUp(job) {
  const middleware = job.approval ? [humanInTheLoopMiddleware({ interruptOn: { [job.script.tool.name]: true } })] : [];
  return drive(job, (parts) => createAgent({ ...parts, middleware }));
}
