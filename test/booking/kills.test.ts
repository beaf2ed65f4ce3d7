import { join } from "node:path";
import { open } from "loopwright";
import { expect, test } from "vitest";
import { desk, until } from "../support/command.js";
import { audit, STEPS, supplier, trip, UNDOS } from "./supplier.js";

/** `late`: the supplier acts on the dead process's request only after the next process has looked for it in vain. */
const MOMENTS = ["before", "after", "late"];

const points = (kinds, ending) => kinds.flatMap((kind) => MOMENTS.map((moment) => ({ kind, moment, ending })));

const PLANS = [
  ...points(STEPS, "booked"),
  ...points(["releases"], "rejected"),
  ...points(["releases"], "declined"),
  ...points(["refunds", "releases"], "no ticket"),
  ...points(UNDOS, "rolled back"),
].map((plan, number) => ({
  ...plan,
  input: trip(number, plan.ending === "declined" ? { payment_method: "declined" } : {}),
}));
const STATUS = {
  booked: "done",
  rejected: "rejected",
  declined: "failed",
  "no ticket": "failed",
  "rolled back": "cancelled",
};

test("killed before and after the supplier acts, at every step and every undo, each trip ends whole or not at all", async () => {
  const gate = await supplier();
  const { cwd, start, write } = desk();
  const plans = new Map(PLANS.map((plan) => [plan.input.id, { ...plan, caught: false, late: undefined }]));
  gate.meddle = async (call) => {
    const plan = plans.get(call.trip);
    // A lookup of a request that died before it was sent.
    if (!plan) return false;
    if (plan.ending === "no ticket" && call.kind === "tickets") return call.reply(422, { reason: "nope" });
    if (call.kind !== plan.kind) return false;
    if (plan.late) {
      const answer = await call.forward();
      await plan.late();
      plan.late = undefined;
      return call.reply(...answer);
    }
    if (plan.caught) return false;
    if (plan.moment === "after") await call.forward();
    if (plan.moment === "late") plan.late = call.forward;
    plan.caught = true;
    return true;
  };
  const file = write("trips.jsonl", PLANS.map(({ input }) => JSON.stringify(input)).join("\n"));
  const run = () => start(["run", "booking", file, "--supplier", gate.url, "--concurrency", "100", "--json"]);

  /** Each of these trips is left hanging at its point, and one SIGKILL meets them all. */
  async function killWhenCaught(isDue) {
    const due = [...plans.values()].filter(isDue);
    expect(due.map(({ caught }) => caught)).not.toContain(true);
    const { child, ended, output } = run();
    await until(() => due.every(({ caught }) => caught) || child.exitCode !== null);
    child.kill("SIGKILL");
    expect((await ended).signal, output.stderr).toBe("SIGKILL");
    await run().ended;
  }
  async function steer(work) {
    const runtime = await open({ store: join(cwd, ".loopwright") });
    await work(runtime).finally(() => runtime.close());
  }
  const isEarly = ({ kind }) => ["offers", "holds"].includes(kind);

  await killWhenCaught(isEarly);
  await steer(async (runtime) => {
    const requests = await runtime.requests();
    expect(requests.map(({ reason }) => reason)).toEqual(PLANS.map(() => "approval"));
    for (const { id, run } of requests)
      await runtime[plans.get(run.split("/")[1]).ending === "rejected" ? "reject" : "approve"](id);
  });
  await killWhenCaught((plan) => !isEarly(plan) && plan.ending !== "rolled back");
  await steer(async (runtime) => {
    for (const [id, { ending }] of plans) if (ending === "rolled back") await runtime.rollback(`booking/${id}`);
  });
  await killWhenCaught(({ ending }) => ending === "rolled back");

  const { lines } = await run().ended;
  const each = (value) => Object.fromEntries([...plans].map(([id, { ending }]) => [id, value(ending)]));
  expect(Object.fromEntries(lines.map(({ item, status }) => [item, status]))).toEqual(each((ending) => STATUS[ending]));
  const books = await gate.books();
  expect(audit(books, [...plans.keys()])).toEqual(each((ending) => (ending === "booked" ? "booked" : "clear")));
  const count = (...endings) => PLANS.filter(({ ending }) => endings.includes(ending)).length;
  expect([books.holds, books.emails, books.voids, books.refunds, books.releases].map(({ length }) => length)).toEqual([
    PLANS.length,
    count("booked", "rolled back"),
    count("rolled back"),
    count("rolled back", "no ticket"),
    PLANS.length - count("booked"),
  ]);
});
