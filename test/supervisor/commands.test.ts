import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo, runExample, startNode, until } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { sendJson, serve } from "../support/http.js";
import { storyOf } from "../support/outages.js";
import { scratch } from "../support/rig.js";
import { serving } from "../support/service.js";
import { exportOf } from "../support/shop.js";

const QUICK = { every: "100ms", recovery: { probe: "300ms", "max-probe": "1s", calm: "1s" } };
const rows = Array.from({ length: 40 }, (_, n) => ({ refund_id: `R${n}`, amount: `${100 + n}` }));
const STORY = ["alert outage", "intake refunds paused", "intake refunds normal", "over outage"];

async function shop(settings = {}) {
  const [at, health] = [desk(), { down: true }];
  const gateway = await testGateway({ forgetsKeys: true, mood: () => (health.down ? "503" : undefined) });
  at.write("loopwright.yaml", JSON.stringify({ supervisor: QUICK, ...settings }));
  const paid = () => gateway.ledger.refunds.map(({ refund_id, amount_minor }) => `${refund_id} ${amount_minor}`).sort();
  return { at, health, gateway, paid, args: ["refunds", "--today", "2026-06-16", "--gateway", gateway.url] };
}

test("with the gateway down it pauses, a SIGKILL repeats nothing, and afterwards every refund is paid once", async () => {
  const told = [];
  const url = await serve((_, body, response) => {
    told.push(body);
    sendJson(response, 200, {});
  });
  const { at, health, gateway, paid, args } = await shop({
    serve: { notify: { url, "public-url": "http://localhost" } },
  });
  let server = await serving(at, args);
  const decided = async () => (await server.admin.get("/api/decisions")).body.decisions.reverse();
  const form = new FormData();
  form.append("file", new Blob([exportOf(rows)]), "orders.csv");
  await server.admin.post("/api/loops/refunds/files", form);
  await until(() => server.output.stderr.includes("notice sent"));
  const logged = server.output.stderr.split("\n").filter((line) => line.includes('"alert raised"'));
  expect(logged.map((line) => JSON.parse(line))).toMatchObject([{ level: "warn", rule: "outage", loops: ["refunds"] }]);
  expect((await server.admin.get("/metrics")).body).toMatch(/^loopwright_alerts_open\{[^}]*rule="outage"[^}]*\} 1$/m);
  const [alert] = (await server.admin.get("/api/alerts", { "accept-language": "zh" })).body.alerts;
  expect([alert.summary, alert.evidence.failures.length]).toEqual([
    expect.stringContaining("工具 pay_refund 不可用"),
    10,
  ]);

  for (let kills = 0; kills < 2; kills++) {
    server.child.kill("SIGKILL");
    await server.ended;
    server = await serving(at, args);
    const heard = gateway.heard.length;
    await until(() => gateway.heard.length >= heard + 2);
  }
  const listed = await at.run("alerts", "--strict");
  expect(listed.code).toBe(3);
  expect(listed.stdout).toMatch(
    /^Open alerts\n#1 .* The tool pay_refund is down.*\n( .* refunds\/R\d+ .* GATEWAY\n){10} .*loopwright show/,
  );
  expect(storyOf(await decided())).toEqual(STORY.slice(0, 2));

  health.down = false;
  await until(() => told.length >= 2 && gateway.ledger.notifications.length >= rows.length);
  expect(paid()).toEqual(rows.map(({ refund_id, amount }) => `${refund_id} ${amount}00`).sort());
  expect(storyOf(await decided())).toEqual(STORY);
  expect(told).toMatchObject([
    {
      title: "Alert #1 · pay_refund",
      summary: expect.stringContaining("Paused refunds."),
      link: "http://localhost/#/alerts",
    },
    { title: "Over #1 · pay_refund", kind: "over" },
  ]);
  expect((await server.admin.get("/api/requests")).body.total).toBe(0);
  expect(storyOf((await at.run("alerts", "--json")).lines.reverse())).toEqual(STORY);
  expect((await at.run("runs", "--json")).lines).toHaveLength(rows.length);
});

test("killed between a decision and its act, or its act and the record, it sets the switch once", async () => {
  const at = desk();
  const program = `import { open, task, tool, ToolFailure } from "${inRepo("dist/index.js")}";
    import { decisions, supervise } from "${inRepo("dist/supervisor.js")}";
    const send = tool({ name: "send", effect: "idempotent", run() { throw new ToolFailure("Down.", { retryAfter: "1h" }); } });
    const post = task({ name: "post", run: (n, ctx) => ctx.call("send", send, n) });
    const runtime = await open({ tasks: [post] });
    const die = () => process.kill(process.pid, "SIGKILL");
    for (let n = 0; n < 12; n++) await runtime.run(post, n, { id: "post/" + n });
    const board = runtime[Symbol.for("loopwright.switchboard")];
    const set = board.supervise.bind(board);
    board.supervise = { before: die, after: (...given) => set(...given).then(die), never: set }[process.argv[2]];
    await (await supervise(runtime)).look();
    console.log(JSON.stringify([(await decisions(runtime)).decisions.reverse(), await runtime.switches.history()]));
    await runtime.close();`;
  const run = (when) => startNode([at.write("program.mjs", program), when], at.cwd).ended;
  for (const when of ["before", "after", "after"]) expect((await run(when)).signal).toBe("SIGKILL");
  const [[decided, history]] = (await run("never")).lines;
  expect([storyOf(decided), history]).toMatchObject([["alert outage", "intake post paused"], [{ to: "paused" }]]);
});

test("run --watch is supervised, and says so on standard error", async () => {
  const { at, health, gateway, paid, args } = await shop();
  mkdirSync(join(at.cwd, "inbox"));
  at.write("inbox/orders.csv", exportOf(rows));
  const { output, child, ended } = at.start(["run", ...args, "inbox", "--watch", "--interval", "0.5", "--lang", "zh"]);
  await until(() => output.stderr.includes("[切换 #1] 已暂停 refunds。"));
  health.down = false;
  await until(() => output.stderr.includes("[解除 #1]") && gateway.ledger.notifications.length >= rows.length);
  child.kill("SIGINT");
  expect([(await ended).code, new Set(paid()).size, paid().length]).toEqual([0, 40, 40]);
  expect((await at.run("alerts")).stdout).toMatch(/^No alert is open.*Nothing supervises this store now/s);
  expect((await at.run("run", ...args, "--strict")).code).toBe(0);
});

test("the flag, the config file and --no-worker each leave it out", async () => {
  const isOn = async (flags, config = "") => {
    const at = desk();
    at.write("loopwright.yaml", config);
    const { admin } = await serving(at, ["refunds", ...flags]);
    return (await admin.get("/api/runs/supervisor")).status === 200;
  };
  const example = readFileSync(inRepo("examples/supervisor/loopwright.yaml"), "utf8");
  const all = [isOn([], example), isOn(["--no-supervisor"]), isOn([], "supervisor: false"), isOn(["--no-worker"])];
  expect(await Promise.all(all)).toEqual([true, false, false, false]);
});

test("a wrong rule in the config file stops the command, and is named", async () => {
  const at = desk();
  at.write("loopwright.yaml", "supervisor:\n  loops:\n    my_loop: { without-model: guess }\n");
  for (const command of [
    ["serve", "refunds"],
    ["run", "refunds", "--watch"],
  ])
    expect(await at.run(...command)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('loopwright.yaml: supervisor.loops.my_loop.withoutModel must be one of "pause"'),
    });
});

test("the example runs", async () => {
  const { code, stdout } = await runExample("supervisor/supervised.ts", scratch());
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/The tool ship is down.*\nPaused orders.*Resumed orders.*\nShipped 20\n$/s),
  ]);
});
