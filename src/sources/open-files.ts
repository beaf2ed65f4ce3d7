import { lstat, readdir, readlink, realpath } from "node:fs/promises";

/**
 * Those of these files that a process has open for writing, as a copy that has stalled does. Only Linux says, and only of
 * the processes that this user may look at.
 */
export async function openForWriting(paths: readonly string[]): Promise<string[]> {
  if (process.platform !== "linux" || paths.length === 0) return [];
  const none = (): string[] => [];
  const byRealPath = new Map(
    await Promise.all(paths.map(async (path) => [await realpath(path).catch(() => path), path] as const)),
  );
  const open = new Set<string>();
  for (const pid of (await readdir("/proc").catch(none)).filter((name) => /^\d+$/.test(name))) {
    const look = async (fd: string): Promise<void> => {
      const link = `/proc/${pid}/fd/${fd}`;
      const path = byRealPath.get(await readlink(link));
      // The link's own mode says how the file was opened.
      if (path !== undefined && ((await lstat(link)).mode & 0o200) !== 0) open.add(path);
    };
    await Promise.allSettled((await readdir(`/proc/${pid}/fd`).catch(none)).map(look));
  }
  return [...open];
}
