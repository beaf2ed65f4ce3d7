import { vi } from "vitest";
import { forkSuite } from "../replay/fork-suite.js";
import { opened, SECRET_KEY } from "../support/fleet.js";
import { testPostgres } from "../support/postgres.js";

const postgres = testPostgres();
vi.stubEnv("LOOPWRIGHT_SECRET_KEY", SECRET_KEY);

forkSuite(async () => {
  const store = await postgres.database();
  let runtime: Awaited<ReturnType<typeof opened>> | undefined;
  return async (tasks = [], options = {}) => {
    await runtime?.close();
    runtime = await opened(store, tasks, options);
    return runtime;
  };
});
