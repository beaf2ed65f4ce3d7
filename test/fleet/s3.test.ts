import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { open, task } from "loopwright";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BucketBlobs } from "../../src/journal/postgres/bucket-blobs.js";
import { openPostgresStore } from "../../src/journal/postgres/store.js";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import { desk, inRepo, until } from "../support/command.js";
import { PASSWORD, sql, testPostgres } from "../support/postgres.js";
import { gate as latch, scratch } from "../support/rig.js";
import { KEY_VARIABLES, KEYS, testS3 } from "../support/seaweed.js";

const [postgres, s3] = [testPostgres(), testS3()];

async function opened(url: string, blobs = undefined) {
  const store = await openPostgresStore(url, { blobs: blobs && new BucketBlobs(blobs, 200) });
  onTestFinished(() => store.close());
  return store;
}

async function fresh() {
  const [url, place] = [await postgres.database(), await s3.place()];
  return { ...place, url, store: await opened(url, place.blobs) };
}

const age = (url: string) =>
  sql(url, "UPDATE loopwright.blobs SET put_at = 1; UPDATE loopwright.loose_objects SET since = least(since, 1)");
const pruned = async (store) => (await store.prune(Date.now(), Date.now())).files;
const created = (payload) => ({ type: "run.created", task: "t", path: "", at: 1, payload }) as const;
const large = () => randomBytes(40_000).toString("hex");

/** Holds the next request of a method back at the gate. */
function holdNext(gate, method: string) {
  const [reached, released] = [latch(), latch()];
  gate.before = (each: string, path: string) => {
    if (each !== method || !path.endsWith(".gz")) return undefined;
    gate.before = () => undefined;
    reached.open();
    return released.opened;
  };
  return { reached: reached.opened, release: () => released.open() };
}

describe("blobs in a bucket", () => {
  test("large payloads and files are objects, stored once, and the database has none of their bytes", async () => {
    const { store, url, objects } = await fresh();
    const [text, file] = [large(), randomBytes(5_000_000)];
    await store.create("a", created(text));
    await store.create("b", created(text));
    await store.create("small", created("small"));
    const [hash, empty] = [await store.putBlob(file), await store.putBlob(new Uint8Array())];
    expect(await objects()).toHaveLength(3);
    expect(await sql(url, "SELECT FROM loopwright.blobs WHERE gzip IS NOT NULL")).toEqual([]);
    expect((await store.events("b", 0, 1))[0].payload).toBe(text);
    expect([file.equals(await store.blob(hash)), (await store.blob(empty)).length]).toEqual([true, 0]);
  });

  test("no event names an object until it is stored, and a short outage is waited out", async () => {
    const [url, { blobs, gate }] = [await postgres.database(), await s3.place()];
    const store = await openPostgresStore(url, { blobs: new BucketBlobs(blobs) });
    onTestFinished(() => store.close());
    const [faults, seen] = [["drop", 503, 500], []];
    gate.before = async () => {
      seen.push(...(await sql(url, "SELECT FROM loopwright.events UNION ALL SELECT FROM loopwright.blobs")));
      return faults.shift();
    };
    await store.create("a", created(large()));
    expect([faults, seen, (await store.run("a")).status]).toEqual([[], [], "queued"]);
  });

  test.each(["drop", 403])(
    "while puts meet %s nothing is recorded or claimed, and afterwards both work",
    async (fault) => {
      const { store, gate } = await fresh();
      await store.create("a", created("small"));
      gate.before = (method) => (method === "PUT" ? fault : undefined);
      await expect(store.create("b", created(large()))).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
      await expect(store.claim("a", 2)).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
      expect([await store.run("b"), (await store.run("a")).epoch]).toEqual([undefined, 0]);
      gate.before = () => undefined;
      expect((await store.claim("a", 2)).run.epoch).toBe(1);
    },
  );

  test("an object that was changed or lost is damage, on reading and in a check", async () => {
    const { store, objects } = await fresh();
    const hash = await store.putBlob(Buffer.from("pay 5"));
    const [object] = await objects();
    expect(await store.check()).toEqual([]);
    for (const [method, body, words] of [
      ["PUT", gzipSync("pay 9"), /does not match its hash/],
      ["PUT", "not gzip", /does not match its hash/],
      ["DELETE", undefined, /is missing/],
    ] as const) {
      await s3.send(method, object, body);
      await expect(store.blob(hash)).rejects.toMatchObject({ code: "STORE_DAMAGED", message: words });
      expect(await store.check()).toEqual([expect.stringMatching(words)]);
    }
  });

  test("earlier blobs stay readable, and a process that was running without the setting is told", async () => {
    const [url, { blobs }] = [await postgres.database(), await s3.place()];
    const without = await opened(url);
    const early = await without.putBlob(Buffer.from("early"));
    const store = await opened(url, blobs);
    const late = await store.putBlob(Buffer.from("late"));
    await store.create("a", created("small"));
    expect(String(await store.blob(early))).toBe("early");
    for (const attempt of [() => without.blob(late), () => without.claim("a", 2), () => opened(url)])
      await expect(attempt()).rejects.toMatchObject({ code: "STORE_NEEDS_BLOBS" });
  });

  test("another bucket is refused until the objects are there, and another address of the same one is not", async () => {
    const { store, url, blobs, objects } = await fresh();
    const hash = await store.putBlob(Buffer.from("kept"));
    const direct = { ...blobs, url: blobs.url.replace(/=.*/, `=${s3.endpoint()}`) };
    expect(String(await (await opened(url, direct)).blob(hash))).toBe("kept");
    const other = { ...blobs, url: blobs.url.replace("loops", "other") };
    await expect(opened(url, other)).rejects.toMatchObject({ code: "STORE_NEEDS_BLOBS" });
    const [object] = await objects();
    await s3.send(
      "PUT",
      object.replace("loops", "other"),
      Buffer.from(await (await s3.send("GET", object)).arrayBuffer()),
    );
    expect(String(await (await opened(url, other)).blob(hash))).toBe("kept");
  });
});

describe("pruning a bucket", () => {
  test("takes what nothing names, and leaves the same content of another store under the same prefix", async () => {
    const { store, url, blobs, objects } = await fresh();
    const neighbour = await opened(await postgres.database(), blobs);
    const [gone, named] = [await store.putBlob(Buffer.from("both")), await store.putBlob(Buffer.from("named"))];
    await neighbour.putBlob(Buffer.from("both"));
    await store.create("a", created({ file: named }));
    await age(url);
    expect([await pruned(store), (await objects()).length]).toEqual([1, 2]);
    expect([await store.blob(gone), String(await neighbour.blob(gone))]).toEqual([undefined, "both"]);
    expect(String(await store.blob(named))).toBe("named");
  });

  test("the same content, put while its object is being deleted, survives", async () => {
    const { store, url, gate, objects } = await fresh();
    const hash = await store.putBlob(Buffer.from("again"));
    await age(url);
    const deletion = holdNext(gate, "DELETE");
    const pruning = pruned(store);
    await deletion.reached;
    await store.putBlob(Buffer.from("again"));
    deletion.release();
    expect([await pruning, String(await store.blob(hash)), (await objects()).length]).toEqual([1, "again", 1]);
  });

  test("a put that stalls until its object is swept is made again", async () => {
    const { store, url, gate, objects } = await fresh();
    const upload = holdNext(gate, "PUT");
    const putting = store.putBlob(Buffer.from("slow"));
    await upload.reached;
    await age(url);
    const deletion = holdNext(gate, "DELETE");
    const pruning = pruned(store);
    await deletion.reached;
    upload.release();
    const hash = await putting;
    deletion.release();
    await pruning;
    expect([String(await store.blob(hash)), (await objects()).length]).toEqual(["slow", 1]);
  });

  test("the next prune deletes what racing puts and a failed prune left behind", async () => {
    const { store, url, gate, objects } = await fresh();
    await Promise.all([1, 2, 3].map(() => store.putBlob(Buffer.from("thrice"))));
    await age(url);
    gate.before = () => "drop";
    await expect(pruned(store)).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
    gate.before = () => undefined;
    await pruned(store);
    expect(await objects()).toEqual([]);
  });

  test("a backup holds every object, even those that a prune takes meanwhile", async () => {
    const { store, url, gate, objects } = await fresh();
    const [hash, folder] = [await store.putBlob(Buffer.from("old")), join(scratch(), "backup")];
    await age(url);
    const download = holdNext(gate, "GET");
    const backingUp = store.backup(folder);
    await download.reached;
    expect(await pruned(store)).toBe(1);
    download.release();
    await backingUp;
    await pruned(store);
    const backup = await openSqliteStore(folder);
    onTestFinished(() => backup.close());
    expect([String(await backup.blob(hash)), await objects()]).toEqual(["old", []]);
  });
});

describe("the command with --blobs", () => {
  const contracts = ["run", "contracts", inRepo("samples/contracts"), "--json"];
  const statuses = ({ lines }) => lines.map(({ status }) => status).sort();

  test("redlines contracts, and dry runs, checks and backups see the objects", async () => {
    const [at, url, { env, objects }] = [desk(), await postgres.database(), await s3.place()];
    const run = (...args) => at.start(args, { ...env, LOOPWRIGHT_STORE: url }).ended;
    expect([(await run(...contracts, "--dry-run")).code, await objects()]).toEqual([0, []]);
    expect(statuses(await run(...contracts))).toEqual(["done", "escalated"]);
    const stored = await objects();
    expect(stored.length).toBeGreaterThan(2);
    expect(statuses(await run(...contracts, "--dry-run"))).toEqual(["done", "escalated"]);
    expect((await run("doctor", "contracts")).code).toBe(0);
    expect([(await run("backup", "saved")).code, await objects()]).toEqual([0, stored]);
    expect((await at.run("doctor", "contracts", "--store", "saved")).code).toBe(0);
    for (const command of [["runs"], ["doctor"], ["runs", "--dry-run"]]) {
      const { code, stdout, stderr } = await at.run(...command, "--store", url);
      expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(/s3:\/\/loops.*--blobs/)]);
      expect(stdout + stderr).not.toMatch(/damage|restore/i);
    }
    const saved = join(at.cwd, "saved");
    for (const name of readdirSync(saved))
      expect(readFileSync(join(saved, name)).includes(KEYS.secretAccessKey)).toBe(false);
  });

  test("wrong credentials, a wrong bucket and an embedded store are told apart, without the secret", async () => {
    const [at, url, place] = [desk(), await postgres.database(), await s3.place()];
    const secret = "not-the-secret-of-this-key";
    for (const [change, words] of [
      [{ AWS_SECRET_ACCESS_KEY: secret }, /SignatureDoesNotMatch. Check the access key/],
      [{ AWS_ACCESS_KEY_ID: "nobody" }, /InvalidAccessKeyId. Check the access key/],
      [{ AWS_SECRET_ACCESS_KEY: "" }, /set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY/],
      [{ LOOPWRIGHT_BLOBS: place.url.replace("loops", "missing") }, /NoSuchBucket. Check the bucket's name/],
      [{ LOOPWRIGHT_BLOBS: place.url.replace("//", `//id:${secret}@`) }, /credentials do not go in the URL/],
      [{ LOOPWRIGHT_STORE: "folder" }, /only with a postgres:\/\/ store/],
    ] as const) {
      const env = { ...place.env, LOOPWRIGHT_STORE: url, ...change };
      const { code, stderr } = await at.start([...contracts, "--verbose"], env).ended;
      expect([code > 0, stderr]).toEqual([true, expect.stringMatching(words)]);
      for (const hidden of [secret, KEYS.secretAccessKey]) expect(stderr).not.toContain(hidden);
    }
  });

  test("doctor tries the bucket before there is a store, and leaves nothing in it", async () => {
    const [at, url, { env, gate, objects }] = [desk(), await postgres.database(), await s3.place()];
    const finding = async () =>
      (await at.start(["doctor", "--json", "--store", url], env).ended).lines.find(({ check }) => check === "blobs");
    expect([(await finding()).status, await objects()]).toEqual(["ok", []]);
    gate.before = (method) => (method === "PUT" ? 403 : undefined);
    expect(await finding()).toMatchObject({ status: "fault", detail: expect.stringMatching(/must be allowed to/) });
  });

  test("a secret key or PGPASSWORD that turns up in a result is not recorded", async () => {
    const [store, { blobs }] = [await postgres.database(), await s3.place()];
    const leak = task({ name: "leak", run: () => `${KEYS.secretAccessKey} and ${PASSWORD}` });
    vi.stubEnv("PGPASSWORD", PASSWORD);
    onTestFinished(() => void vi.unstubAllEnvs());
    const runtime = await open({ store: store.replace(`:${PASSWORD}`, ""), blobs, tasks: [leak] });
    onTestFinished(() => runtime.close());
    expect(await runtime.run(leak, undefined)).toMatchObject({ output: "[[secret]] and [[secret]]" });
  });

  test("a worker makes no effect while its intent cannot be stored, and makes it once afterwards", async () => {
    const [at, url, { url: blobs, gate }] = [desk(), await postgres.database(), await s3.place()];
    const env = { ...KEY_VARIABLES, LOOPWRIGHT_STORE: url, LOOPWRIGHT_BLOBS: blobs };
    at.write(
      "loop.mjs",
      `import { appendFileSync } from "node:fs";
      import { task, tool } from "loopwright";
      import { z } from "zod";
      const post = tool({ name: "post", input: z.string(), effect: "unrepeatable", run: () => appendFileSync("posted", "x") });
      export default task({ name: "mail", run: async (_, ctx) => {
        await ctx.waitFor("go");
        await ctx.call("post", post, "letter ".repeat(10000));
      } });`,
    );
    const run = (...args) => at.start([...args, "--json"], env).ended;
    const [{ run: id }] = (await run("run", "loop.mjs", at.write("item.json", '{"id":"1"}'))).lines;
    let refused = 0;
    gate.before = (method) => (method === "PUT" && ++refused ? 403 : undefined);
    at.start(["worker", "loop.mjs"], env);
    await run("signal", id, "go");
    await until(() => refused >= 4);
    expect(readdirSync(at.cwd)).not.toContain("posted");
    gate.before = () => undefined;
    await until(async () => (await sql(url, "SELECT FROM loopwright.runs WHERE status = 'done'")).length === 1);
    expect(readFileSync(join(at.cwd, "posted"), "utf8")).toBe("x");
    expect(await sql(url, "SELECT epoch::int FROM loopwright.runs WHERE id = $1", [id])).toEqual([{ epoch: 3 }]);
  });
});
