import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo, sample, startNode, until } from "../support/command.js";
import { PASSWORD, testPostgres } from "../support/postgres.js";
import { scratch } from "../support/rig.js";
import { freePorts } from "../support/seaweed.js";
import { client, TOKENS } from "../support/service.js";

const postgres = testPostgres();
const SECRETS = {
  POSTGRES_PASSWORD: PASSWORD,
  LOOPWRIGHT_SECRET_KEY: "the key of this fleet",
  LOOPWRIGHT_TOKEN: TOKENS.admin,
};

/** Compose's own reading of the file, which needs no engine. It is copied, away from any .env beside it. */
function composed(secrets: Record<string, string>) {
  const cwd = scratch();
  cpSync(inRepo("deploy/compose.yaml"), join(cwd, "compose.yaml"));
  const env = { PATH: process.env.PATH, HOME: cwd, ...secrets };
  const result = spawnSync("docker-compose", ["config", "--format", "json"], { cwd, env, encoding: "utf8" });
  if (result.error) throw new Error("This test needs docker-compose on the PATH. .ci/run shows how to install it.");
  return result;
}

test.each(Object.keys(SECRETS))("Compose refuses to start without %s", (name) => {
  expect(composed({ ...SECRETS, [name]: "" })).toMatchObject({ status: 1, stderr: expect.stringContaining(name) });
});

test("only the server is published, on loopback, and workers do not get the admin's token", () => {
  const { stdout, stderr } = composed(SECRETS);
  const { server, worker, postgres: database } = JSON.parse(stdout).services;
  expect([stderr, worker.ports, database.ports]).toEqual(["", undefined, undefined]);
  expect(server.ports).toMatchObject([{ host_ip: "127.0.0.1", target: 4680 }]);
  expect(worker.environment).not.toHaveProperty("LOOPWRIGHT_TOKEN");
});

test("its commands, environment and health checks, run as processes, decide refunds and stop on SIGTERM", async () => {
  const { server, worker, postgres: database } = JSON.parse(composed(SECRETS).stdout).services;
  const { POSTGRES_USER: user, POSTGRES_DB: name } = database.environment;
  expect(server.environment.LOOPWRIGHT_STORE).toBe(`postgres://${user}@postgres:5432/${name}`);
  const store = (await postgres.database()).replace(`:${PASSWORD}`, "");
  const services = [server, ...Array(worker.deploy.replicas).fill(worker)];
  const ports = await freePorts(services.length);
  // Only the addresses differ from a container's.
  const started = services.map(({ command, environment, healthcheck }, index) => {
    const local = (word: string) => word.replace("4680", String(ports[index])).replace("0.0.0.0", "127.0.0.1");
    const at = desk();
    const isHealthy = async () => (await startNode(healthcheck.test.slice(2).map(local), at.cwd).ended).code === 0;
    return { ...at.start(command.map(local), { ...environment, LOOPWRIGHT_STORE: store }), isHealthy, cwd: at.cwd };
  });
  for (const { child, isHealthy, output } of started)
    await until(() => {
      if (child.exitCode !== null) throw new Error(output.stderr);
      return isHealthy();
    });

  const admin = client(fetch, `http://127.0.0.1:${ports[0]}/`, TOKENS.admin);
  await admin.post("/api/loops/refunds/files?name=orders.csv", readFileSync(sample("orders.csv")));
  await admin.when("refunds/REF-001", "done");
  await until(async () => (await admin.get("/api/loops/refunds/outputs/payouts-0001.csv")).status === 200);
  await until(async () => (await admin.get("/api/workers")).body.workers.length === 2);
  // A worker's file system is read-only but for /tmp.
  expect(started.slice(1).flatMap(({ cwd }) => readdirSync(cwd))).toEqual([]);

  for (const { child } of started) child.kill("SIGTERM");
  for (const { ended, isHealthy } of started) expect([(await ended).code, await isHealthy()]).toEqual([0, false]);
});
