// The archives in fixtures/stores are never made again. Every later version must open each, whole, and go on with it.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { open } from "loopwright";
import { supervise } from "loopwright/supervisor";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { program, SECRET_KEY } from "../fixtures/stores/program.mjs";
import { desk, inRepo, until } from "../support/command.js";
import { serving } from "../support/service.js";

export const FORMATS = readdirSync(inRepo("test/fixtures/stores")).filter((name) => name.startsWith("format-"));

/** `restore` makes a database from a dump, and gives its URL. Without it, the embedded stores are tried. */
export function releasedSuite(restore?: (dump: string) => Promise<string>) {
  async function unpack(format: string) {
    const at = desk();
    const archive = readFileSync(inRepo(`test/fixtures/stores/${format}/${restore ? "postgres" : "embedded"}.zip`));
    for (const [name, bytes] of Object.entries(unzipSync(archive))) {
      mkdirSync(dirname(join(at.cwd, name)), { recursive: true });
      writeFileSync(join(at.cwd, name), bytes);
    }
    const read = (name) => readFileSync(join(at.cwd, name), "utf8");
    const store = restore ? await restore(read("dump.sql")) : join(at.cwd, ".loopwright");
    const env = { LOOPWRIGHT_STORE: store, ...(restore && { LOOPWRIGHT_SECRET_KEY: SECRET_KEY }) };
    if (restore) vi.stubEnv("LOOPWRIGHT_SECRET_KEY", SECRET_KEY);
    onTestFinished(() => void vi.unstubAllEnvs());
    async function opened(options) {
      const runtime = await open({ store, ...options });
      onTestFinished(() => runtime.close());
      return runtime;
    }
    const run = (...args) => at.start([...args, "--json"], env).ended;
    return { at, env, opened, run, was: JSON.parse(read("contents.json")) };
  }

  describe.each(FORMATS)("a store of %s", (format) => {
    test("has every run, request and event that it had", async () => {
      const { opened, was } = await unpack(format);
      const runtime = await opened({ paused: true });
      expect(new Set(was.runs.map(({ status }) => status))).toEqual(
        new Set(["queued", "waiting", "escalated", "done", "failed", "cancelled"]),
      );
      expect(await runtime.runs()).toMatchObject(was.runs);
      expect(await runtime.requests()).toMatchObject(was.requests);
      for (const { id } of was.runs) expect(await runtime.events(id)).toMatchObject(was.events[id]);
      expect(await runtime.switches.list()).toMatchObject([
        { kind: "mode", target: "refunds", to: "rules-only", person: { by: "ann" } },
      ]);
    });

    test("lets a user's program finish its waiting runs, and repeat no effect", async () => {
      const { opened, was } = await unpack(format);
      const { tasks, effects, claims, talk } = program();
      const runtime = await opened({ tasks });
      const asked = (run) => was.requests.find((request) => request.run === run).id;
      await runtime.approve(asked("claims/approval"));
      await runtime.reject(asked("claims/impasse"));
      await runtime.reject(asked("order/1"));
      await runtime.answer(asked("chores/ask"), { value: "green" });
      await runtime.answer(asked("chores/doubt"), { value: { happened: true } });
      const { key } = was.events["chores/callback"].find(({ type }) => type === "attempt.started");
      await runtime.signal("chores/callback", `callback:${key}`, { output: "baked" });
      for (const way of ["secret", "large", "laps"]) await runtime.signal(`chores/${way}`, "go", true);
      await runtime.start(claims, { id: "paid", owed: 100 }, { id: "claims/again" });

      const endings = {
        "claims/approval": "repay approval 900",
        "claims/again": "repay paid 100",
        "claims/impasse": "rejected",
        "order/1": "rejected",
        "chores/ask": "green",
        "chores/doubt": "printed",
        "chores/callback": "baked",
        "chores/secret": 1,
        "chores/large": 40_000,
        "chores/laps": 3,
        "chores/sleep": "awake",
        "chores/queued": "begun",
      };
      for (const [id, ending] of Object.entries(endings)) {
        const { status, output } = await runtime.result(id);
        expect([id, status === "done" ? output : status]).toEqual([id, ending]);
      }
      expect(effects.sort()).toEqual(["release desk", "release lamp", "repay approval 900", "sign in open sesame"]);
      expect((await runtime.shared.get("laps")).value).toBe(3);
      expect(await talk.chat(runtime, "ann", { user: "ann" }).send("Who am I?")).toMatchObject({
        output: "Hello, Ann.",
      });
      const onError = vi.fn();
      expect([await (await supervise(runtime, { onError })).look(), onError.mock.calls]).toEqual([true, []]);
    });

    test("lets the built-in loops go on, and takes the token that it gave out", async () => {
      const { at, env, run, was } = await unpack(format);
      const doctor = await run("doctor", ...was.passes.map(([name]) => name));
      expect(doctor.lines.filter(({ status }) => status === "fault")).toEqual([]);
      const paid = at.batches("payouts").map(({ refund_id }) => refund_id);
      for (const pass of was.passes) expect([pass[0], (await run("run", ...pass)).code]).toEqual([pass[0], 0]);
      const runs = (await run("runs")).lines;
      expect(runs.map(({ run }) => run)).toEqual(was.runs.map(({ id }) => id));
      expect(runs.filter(({ reason }) => reason === "changed_code")).toEqual([]);

      const ann = (await serving(at, ["refunds", "--today", "2026-06-16"], env)).as(was.token);
      const { id } = was.requests.find(({ run, kind }) => run.startsWith("refunds/") && kind === "approval");
      expect((await ann.post(`/api/requests/${id}/approve`, {})).status).toBe(200);
      await until(() => at.batches("payouts").length > paid.length);
      expect(at.batches("payouts").map(({ refund_id }) => refund_id)).toEqual([...paid, "REF-013"]);
    });
  });
}
