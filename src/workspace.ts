export type { Workspace } from "./harness/tool-contract.js";
export {
  type CommandOptions,
  type CommandResult,
  type CommandToolOptions,
  commandTool,
  runCommand,
} from "./harness/workspace/command.js";
export { file, fileTools } from "./harness/workspace/file-tools.js";
export type { FileChange } from "./harness/workspace/lease.js";
export {
  type CheckedOut,
  type CheckoutInput,
  checkout,
  type PopulateInput,
  populate,
} from "./harness/workspace/origins.js";
export { inspectRepository, type Repository } from "./harness/workspace/repository.js";
export { type Changes, type CommitInput, changes, commit } from "./harness/workspace/results.js";
export { findSandbox, type Sandbox } from "./harness/workspace/sandbox.js";
