import { afterAll, beforeAll } from "vitest";
import { startCluster } from "./cluster.mjs";

export { PASSWORD, sql } from "./cluster.mjs";

/**
 * A real PostgreSQL for the tests of one file. Call it at the top; in a test, `await postgres.database()` gives the URL of an
 * empty database. It does not sync, which only a crash of the machine would show.
 */
export function testPostgres(settings = {}) {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  beforeAll(async () => {
    cluster = await startCluster({ fsync: "off", max_connections: 200, ...settings });
  });
  afterAll(() => cluster?.remove());
  return {
    database: (options?: string): Promise<string> => cluster.database(options),
    urlOf: (database: string): string => cluster.urlOf(database),
    crash: (): Promise<void> => cluster.crash(),
    start: (): Promise<void> => cluster.start(),
    log: (): string => cluster.log,
  };
}
