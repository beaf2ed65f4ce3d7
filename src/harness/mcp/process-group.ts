import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";

export interface ProcessGroup {
  child: ChildProcessWithoutNullStreams;
  /** Signals the process and whatever it has started. */
  signal(name: NodeJS.Signals): void;
}

const living = new Set<ProcessGroup>();
const endAll = (): void => {
  for (const group of living) group.signal("SIGKILL");
};

/**
 * Starts a program in a group of its own, so that Ctrl-C at the terminal does not cut off an effect in flight. The
 * whole group ends when the program does, or when this process exits.
 */
export function startGroup(
  command: string,
  args: readonly string[],
  options: { cwd: string | undefined; env: NodeJS.ProcessEnv },
): ProcessGroup {
  const child = spawn(command, args, { ...options, detached: true });
  const group: ProcessGroup = {
    child,
    signal(name) {
      try {
        if (living.has(group) && child.pid) process.kill(-child.pid, name);
      } catch {
        // Nothing is left of it.
      }
    },
  };
  const forget = (): void => {
    group.signal("SIGKILL");
    living.delete(group);
    if (living.size === 0) process.off("exit", endAll);
  };
  if (living.size === 0) process.on("exit", endAll);
  living.add(group);
  child.on("exit", forget).on("error", forget);
  child.stdin.on("error", () => {});
  return group;
}
