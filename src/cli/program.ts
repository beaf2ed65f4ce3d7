import { readFileSync } from "node:fs";
import { Command } from "commander";
import type { Role } from "../server/roles.js";
import { act, actOnStore, collect } from "./act.js";
import { FLAGS, flagSyntax } from "./flags.js";
import { addEvals, addReplaying } from "./testing-commands.js";

const inspect = (): Promise<typeof import("./inspect.js")> => import("./inspect.js");
const steer = (): Promise<typeof import("./steer.js")> => import("./steer.js");

const NO_SUPERVISOR = ["--no-supervisor", "raise no alerts and set no switches"] as const;

function signed(command: Command): Command {
  return command
    .option("--note <text>", "why; or guidance for the loop")
    .option("--by <name>", "who decided (default: the system user)");
}

function byTask(program: Command, syntax: string, description: string): Command {
  return program.command(syntax).description(description).option("--task <name>", "only this loop");
}

function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("take in the inputs, resume the loop's runs, and work until nothing can move")
    .argument("[loop]", "refunds, contracts, fix, research, support, booking, or a .yaml, .ts, .js or .mjs file")
    .argument("[input...]", "files or folders")
    .usage("<loop> [input...] [options]")
    .option("--watch", "keep going, and take in new files")
    .option(...NO_SUPERVISOR)
    // With a loop named, its own help is the one to show.
    .helpOption(false)
    .allowUnknownOption();
  act(command, async (config) => {
    const [loop, ...rest] = command.args;
    if (loop === "--help" || loop === "-h") command.help();
    if (loop === undefined || loop.startsWith("-"))
      command.error("error: name the loop first, as in: loopwright run refunds orders.csv");
    return (await import("./run.js")).run(loop as string, rest, command.opts(), config);
  });
}

function addServing(program: Command): void {
  const serve = program
    .command("serve [loop...]")
    .description("keep loops at work, with their sources, the HTTP API and the console")
    .option("--host <address>", "where to listen (default: 127.0.0.1)")
    .option("--port <n>", "the port, or 0 for any that is free (default: 4680)")
    .option("--allow-host <name>", "a name by which the server is reached", collect)
    .option("--inbox <folder>", "watch <folder>/<loop> for each loop's files")
    .option("--no-worker", "take work in, and leave executing it to other processes")
    .option(...NO_SUPERVISOR)
    .addHelpText(
      "after",
      "\nThe loops' own flags go after their names, as in: loopwright serve refunds --approve-above 500",
    )
    .allowUnknownOption();
  act(serve, async (config) => (await import("./serve.js")).serve(serve.args, serve.opts(), config));
  const worker = program
    .command("worker [loop...]")
    .description("execute these loops' runs, and do nothing else; start many on a postgres:// store")
    .option("--port <n>", "answer /healthz, /readyz and /metrics on this port (default: none)")
    .option(...NO_SUPERVISOR)
    .option("--host <address>", "where to listen (default: 127.0.0.1)")
    .addHelpText(
      "after",
      "\nGive it the same flags of the loops as serve, as in: loopwright worker refunds --gateway URL",
    )
    .allowUnknownOption();
  act(worker, async (config) => (await import("./worker.js")).worker(worker.args, worker.opts(), config));
}

function addTokens(program: Command): void {
  const tokens = program.command("tokens").description("list, add and remove the tokens of the API and the console");
  const list = tokens.command("list", { isDefault: true }).description("list their names and roles");
  actOnStore(list, async (runtime, config) => (await import("./tokens.js")).list(runtime, config));
  const add = tokens
    .command("add <name> <role>")
    .description("make a token for a viewer, an approver or an admin, and print it once");
  act(add, async (config) => (await import("./tokens.js")).add(add.args[0] as string, add.args[1] as Role, config));
  const remove = tokens.command("remove <name>").description("stop a token from working, at once");
  actOnStore(remove, async (runtime, config, [name = ""]) =>
    (await import("./tokens.js")).remove(runtime, config, name),
  );
}

function addInit(program: Command): void {
  const init = program
    .command("init [file]")
    .description("write a loop in YAML that runs as it is (default: loop.yaml)");
  act(init, async (config) => (await import("./init.js")).init(init.args[0], config));
}

function addChat(program: Command): void {
  const chat = program
    .command("chat <agent>")
    .description("talk to the agent or session that a .yaml file defines or a module exports")
    .option("--session <id>", "go on with this conversation (default: a new one)")
    .option("--user <name>", "whose conversation it is (default: the system user)");
  act(chat, async (config) => (await import("./chat.js")).chat(chat.args[0] as string, chat.opts(), config));
}

function addChecks(program: Command): void {
  const doctor = program
    .command("doctor [loop...]")
    .description("check the store, the model, and these loops' skills, MCP servers and unfinished runs")
    .option("--skill <folder>", "check these skills too, and give them to a loop that takes --skill")
    .option("--trust-skill", "load their code, and run their smoke tests");
  act(doctor, async (config) => (await import("./doctor.js")).doctor(doctor.args, doctor.opts(), config));
  const skills = program
    .command("skills [folder]")
    .description("list skills with their warnings (default: the built-in ones and the project's)")
    .option("--copy <name>", "copy a built-in skill into the folder, to edit it (default folder: skills)")
    .option("--trust-skill", "load their code too");
  act(skills, async (config) => (await import("./skills.js")).listSkills(skills.args[0], skills.opts(), config));
}

function addInspection(program: Command): void {
  const runs = byTask(program, "runs", "list runs, oldest first")
    .option("--status <status>", "only these")
    .option("--limit <n>", "only the newest n, newest first");
  actOnStore(runs, async (runtime, config, _, options) => (await inspect()).runs(runtime, config, options));
  const show = program
    .command("show <run>")
    .description("print one run's timeline")
    .option("--why [node]", "the way that led to a person, or to this node")
    .option("--input <node>", "what a node or a call was given")
    .option("--diff <nodes...>", "the difference between two nodes' inputs")
    .option("--changes", "each change to the run's state, with its id and diff");
  actOnStore(show, async (runtime, config, [run = ""], options) =>
    (await inspect()).show(runtime, config, run, options),
  );
  const graph = program.command("graph <loop>").description("print a loop as a Mermaid flowchart");
  act(graph, async (config) => (await import("./diagram.js")).diagram(graph.args[0] as string, config));
  const stats = byTask(
    program,
    "stats [loop]",
    "print counts and spending; with a loop, --window or --by, its measures",
  )
    .option("--window <duration>", "measures over this long, such as 5m or 7d (default: 1h)")
    .option("--by <kinds>", "measures for each loop, node, tool or model (default: all four)")
    .option("--suggest-budgets", "propose turn, round and token budgets from past runs");
  actOnStore(stats, async (runtime, config, [loop], options) =>
    (await import("./stats.js")).stats(runtime, config, loop, options),
  );
  actOnStore(program.command("workers").description("list the processes that execute runs"), async (runtime, config) =>
    (await import("./workers.js")).workers(runtime, config),
  );
}

function addSteering(program: Command): void {
  const requests = byTask(program, "requests", "list what people are asked, by priority").option(
    "--sheet <file>",
    "write them as a CSV sheet to fill in",
  );
  actOnStore(requests, async (runtime, config, _, options) => (await inspect()).requests(runtime, config, options));
  const add = (syntax: string, description: string): Command =>
    signed(program.command(syntax).description(description));
  const commands = {
    approve: add("approve <request>", "approve a request").option("--set <field=value>", "edit an argument", collect),
    reject: add("reject <request>", "reject a request").option("--stop", "end the run, even if a model made the call"),
    answer: add("answer [request]", "answer a question or an escalation")
      .option("--set <field=value>", "a field of the answer", collect)
      .option("--file <file>", "the answer as JSON or YAML; with no request, a sheet of answers")
      .option("--grant <unit=amount>", "more turns, tokens, usd, time, deadline or rounds", collect),
    retry: add("retry <run>", "resume a failed or escalated run where it stopped"),
    cancel: add("cancel <run>", "end a run"),
    rollback: add("rollback <run>", "stop a run, and undo its effects, newest first"),
  };
  for (const [name, command] of Object.entries(commands)) {
    actOnStore(command, async (runtime, config, [target], options) => {
      // Cancelling a run that waits ends it here, so its last spans are sent from here.
      const telemetry = await (await import("./observed.js")).observed(runtime, config);
      const act = (await steer())[name as keyof typeof commands];
      return act(runtime, config, target as string, options).finally(() => telemetry?.close());
    });
  }
  const signal = program
    .command("signal <run> <name> [json]")
    .description("give a run news from outside")
    .option("--set <field=value>", "a field of its value", collect)
    .option("--file <file>", "its value as JSON or YAML")
    .option("--key <key>", "ignore it if this key was delivered before");
  actOnStore(signal, async (runtime, config, [run = "", name = "", data], options) =>
    (await steer()).signal(runtime, config, run, name, { ...options, data }),
  );
}

function addSwitches(program: Command): void {
  const code = (): Promise<typeof import("./switches.js")> => import("./switches.js");
  const list = program
    .command("switches")
    .description("list the switches that people and the supervisor have set")
    .option("--history", "list their changes instead, newest first")
    .option("--limit <n>", "with --history, only the newest n (default: 100)");
  actOnStore(list, async (runtime, config, _, options) => (await code()).list(runtime, config, options));
  const flip = program
    .command("switch <kind> <target> <position>")
    .description("pause a loop, turn a model or tool aside, or override the supervisor")
    .option("--why <text>", "the reason, for the record")
    .option("--by <name>", "who decided (default: the system user)")
    .option("--for <duration>", "how long it lasts, such as 2h (default: until auto)")
    .option("--probe <duration>", "let one call or run through this often, in each process")
    .option("--force", "take a target that looks like a misspelling of another")
    .addHelpText(
      "after",
      `
Switches:
  model <provider:id> fallback    pass the model over
  mode <loop> rules-only          do without models
  tool <name> off | fallback      turn the tool off, or use its fallback
  intake <loop> paused            hold the loop's runs and sources
  concurrency <loop> <n>          execute at most n runs at once
  spend <loop> stopped            hold the calls that cost money
Any of them takes normal, which holds it there against the supervisor, and auto, which hands it back.`,
    );
  act(flip, async (config) => (await code()).flip(flip.args, flip.opts(), config));
}

function addDeadLetters(program: Command): void {
  const code = (): Promise<typeof import("./dead-letters.js")> => import("./dead-letters.js");
  const letters = program.command("dead-letters").description("list, retry and discard what sources could not take in");
  const list = letters
    .command("list", { isDefault: true })
    .description("list them, oldest first")
    .option("--task <name>", "only this loop");
  actOnStore(list, async (runtime, config, _, options) => (await code()).list(runtime, config, options));
  const retry = letters
    .command("retry <loop> [id...]")
    .description("take these in again, or all of the loop's; its own flags go last")
    .allowUnknownOption();
  act(retry, async (config) => (await code()).retry(retry.args, config));
  const discard = letters.command("discard <id...>").description("give these up");
  actOnStore(discard, async (runtime, config, ids) => (await code()).discard(runtime, config, ids));
}

function addAlerts(program: Command): void {
  const alerts = program
    .command("alerts")
    .description("list the open alerts, and what the supervisor has decided")
    .option("--open", "only the open alerts")
    .option("--limit <n>", "how many decisions (default: 20)");
  actOnStore(alerts, async (runtime, config, _, options) =>
    (await import("./alerts.js")).alerts(runtime, config, options),
  );
}

function addUpkeep(program: Command): void {
  const backup = program
    .command("backup <folder>")
    .description("copy the store into a new folder, even while it is in use");
  act(backup, async (config) => (await import("./upkeep.js")).backup(backup.args[0] as string, config));
  const copy = program
    .command("copy <folder> [url]")
    .description("copy an embedded store into an empty PostgreSQL database (default: --store), and shut the old one")
    .option("--again", "copy a store that was copied before, if that database is gone");
  act(copy, async (config) => (await import("./copy.js")).copy(copy.args, copy.opts(), config));
  const prune = program
    .command("prune")
    .description("delete the history of old runs, keeping what prevents a second effect")
    .requiredOption("--older-than <duration>", "how long ago they ended, such as 90d")
    .option("--task <name>", "only this loop");
  act(prune, async (config) => (await import("./upkeep.js")).prune(prune.opts(), config));
}

export function buildProgram(): Command {
  const { version, description } = JSON.parse(
    readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
  ) as Record<string, string>;
  const program = new Command("loopwright")
    .description(description ?? "")
    .version(version ?? "")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true });
  for (const [name, flag] of Object.entries(FLAGS))
    program.option(flagSyntax(name, "value" in flag ? flag.value : undefined), flag.help);
  const groups = {
    "Working:": [addInit, addRun, addServing, addChat],
    "Looking:": [addInspection],
    "Deciding and steering:": [addSteering],
    "Supervising:": [addAlerts, addSwitches],
    "Testing:": [addReplaying, addEvals],
    "Upkeep:": [addChecks, addTokens, addDeadLetters, addUpkeep],
  };
  for (const [heading, adders] of Object.entries(groups)) for (const add of adders) add(program.commandsGroup(heading));
  return program;
}
