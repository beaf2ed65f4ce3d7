import { randomBytes } from "node:crypto";
import type { Chat } from "../loop/chat.js";
import type { Session } from "../loop/session.js";
import { isTask } from "../runtime/ctx.js";
import type { Runtime } from "../runtime/runtime.js";
import { currentUser } from "../runtime/user.js";
import type { Config } from "./config.js";
import { carriedOn, command } from "./hints.js";
import { interview, lineReader, type ReadLine } from "./interview.js";
import { describeRequest } from "./listing.js";
import { importFile, isYaml, sessionOn, yamlRecipe } from "./load.js";
import { observed } from "./observed.js";
import { openFor } from "./store.js";
import { oneLine, print, printJson, quoted, safe, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

async function loadSession(file: string, config: Config): Promise<Session<unknown>> {
  if (isYaml(file)) {
    const { task, memory } = await yamlRecipe(file, config);
    const main = task(config);
    if (main.kind === "agent") return sessionOn(main, memory);
    throw usageError(
      `The main task of ${file} is a ${main.kind}, and chat needs an agent. Use: ${command(config, "run", quoted(file))} <input>`,
    );
  }
  const exported = await importFile(file);
  if (isTask(exported) && "chat" in exported) return exported as Session<unknown>;
  if (isTask(exported) && exported.kind === "agent") return sessionOn(exported);
  throw usageError(`The default export of ${file} must be an agent or a session.`);
}

/** Shows a reply as it forms, on a terminal, and gives what the last turn streamed so that it is not printed twice. */
function showStream(runtime: Runtime, talk: Chat<unknown>, { json, quiet, words }: Config): () => string {
  let streamed = "";
  const live = process.stdout.isTTY && !json;
  const endLine = (): string => {
    const text = streamed;
    if (text) process.stdout.write("\n");
    streamed = "";
    return text;
  };
  runtime.watch((activity) => {
    // Deeper paths are advisers and other agents, which are not speaking to the user.
    if (activity.run !== talk.run || activity.path.split("/").length !== 2) return;
    if (activity.type === "text" && live) {
      streamed += activity.text;
      process.stdout.write(safe(activity.text));
    } else if (activity.type === "step.started" && activity.kind !== "model" && activity.source && !quiet) {
      endLine();
      warn(`  (${oneLine(words.calling(activity.source))})`);
    }
  });
  return endLine;
}

/** Sees one message through to its reply. On a terminal, what the agent needs from a person is asked there and then. */
async function seeThrough(
  runtime: Runtime,
  talk: Chat<unknown>,
  message: string,
  config: Config,
  io: { read: ReadLine; endLine(): string },
): Promise<string> {
  for (;;) {
    const reply = await talk.reply(message);
    const streamed = io.endLine();
    const [request] = "requests" in reply ? reply.requests : [];
    if (request && process.stdin.isTTY) {
      await interview(runtime, request, config, undefined, io.read);
      continue;
    }
    const text = typeof reply.output === "string" ? reply.output : JSON.stringify(reply.output);
    if (config.json)
      printJson({
        run: talk.run,
        ...reply,
        requests: "requests" in reply ? reply.requests.map(({ id }) => id) : undefined,
      });
    else if (reply.status === "done" && text !== streamed.trim()) print(text);
    if (request) warn(describeRequest(request, config));
    if ("requests" in reply) warn(config.words.heldUp);
    else if (reply.status !== "done") warn(oneLine(`${config.words.status[reply.status]}: ${reply.detail}`));
    return reply.status;
  }
}

/** Talks to an agent, a line for each message. The conversation is kept, and `--session` goes on with it. */
export async function chat(
  file: string,
  options: { session?: string; user?: string },
  config: Config,
): Promise<number> {
  const defined = await loadSession(file, config);
  const { session: id = randomBytes(4).toString("hex"), user = currentUser() } = options;
  const runtime = await openFor(config, [defined]);
  const telemetry = await observed(runtime, config);
  const { read, reader } = lineReader();
  try {
    const talk = defined.chat(runtime, id, { user, role: config.role });
    const io = { read, endLine: showStream(runtime, talk, config) };
    const interrupt = (): void => void talk.cancel().then((cancelled) => cancelled || reader.close());
    reader.on("SIGINT", interrupt);
    process.on("SIGINT", interrupt);
    const again = command(
      config,
      carriedOn(["chat", file, "--session", id, ...(options.user ? ["--user", user] : [])], config),
    );
    if (!config.quiet) warn(config.words.chatting(again));
    const statuses: string[] = [];
    for (const message of await talk.unanswered()) statuses.push(await seeThrough(runtime, talk, message, config, io));
    for (let line = await read("> "); line !== undefined; line = await read("> ")) {
      if (line !== "") statuses.push(await seeThrough(runtime, talk, await talk.post(line), config, io));
    }
    return statuses.includes("failed")
      ? EXIT.failed
      : config.strict && statuses.some((status) => status !== "done")
        ? EXIT.notDone
        : EXIT.ok;
  } finally {
    reader.close();
    await runtime.stop();
    await telemetry?.close();
    await runtime.close();
  }
}
