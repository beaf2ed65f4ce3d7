import { z } from "zod";
import { isStoreFault, messageOf } from "../../journal/errors.js";
import { sha256 } from "../../journal/json.js";
import { checkName } from "../../runtime/definition.js";
import { parse } from "../../runtime/schema.js";
import { DOOR_VALUES } from "../../runtime/storage.js";
import { changeOf, type Offered, type Prepared, runIdOf, startItem } from "../../sources/intake.js";
import { bytesOf } from "../body.js";
import { loopWithRoom, type Parts } from "../parts.js";
import { refusal } from "../refusal.js";
import { route } from "./route.js";
import * as shapes from "./shapes.js";
import { toldOf } from "./subjects.js";

const MAX_FILES = 100;

/** What an idempotency key stands for. The run's own input tells the rest. */
function meaningOf(prepared: Prepared, input: unknown, otherwise: string): { run: string; version?: string } {
  try {
    return { run: runIdOf(prepared, input, otherwise), version: changeOf(prepared, input)?.version };
  } catch (error) {
    throw refusal("INVALID_INPUT", `The input of ${prepared.task.name} has no id: ${messageOf(error)}`);
  }
}

/** Ties a key to one run before that is created, so that of two different starts with one key only one goes ahead. */
async function withKey<T>({ runtime }: Parts, key: string, meaning: object, start: () => Promise<T>): Promise<T> {
  const [values, value] = [runtime[DOOR_VALUES], sha256(JSON.stringify(meaning))];
  for (let version = 0; ; ) {
    if (await values.commit([{ key, version, value }]))
      return start().catch(async (error) => {
        // A start that was refused leaves its key free for the corrected one.
        if (!isStoreFault(error)) await values.commit([{ key, version: version + 1, value: undefined }]);
        throw error;
      });
    const known = await values.get<string>(key);
    if (known.value === value) return start();
    if (known.value)
      throw refusal("KEY_REUSED", "This Idempotency-Key was used with other input. Give this start its own.");
    version = known.version;
  }
}

const start = route({
  name: "startRun",
  method: "post",
  path: "/api/runs",
  role: "admin",
  summary: "Starts a run. It is on disk before the answer is sent.",
  headers: {
    "Idempotency-Key": "A repeat with the same key and input gives the same run; with other input it is refused.",
  },
  body: z.strictObject({
    task: z.string().describe("The name of a loop that is served."),
    input: z.unknown().optional().describe("An item with an id of its own has the run of that id."),
  }),
  reply: shapes.Started,
  statuses: { 201: "The run is new.", 200: "The run was there already." },
  async answer({ parts, request, body: { task, input } }) {
    const key = request.headers.get("idempotency-key") ?? undefined;
    if (key !== undefined) checkName(key, "Idempotency-Key");
    const { prepared } = await loopWithRoom(parts, task);
    if (prepared.recipe.id) await parse(prepared.task.input, input, "INVALID_INPUT", `The input of ${task}`);
    const meaning = meaningOf(prepared, input, key ?? crypto.randomUUID());
    const begin = (): ReturnType<typeof startItem> => startItem(parts.runtime, prepared, input, { id: meaning.run });
    const started = await (key === undefined
      ? begin()
      : withKey(parts, `start/${sha256(`${task}\n${key}`)}`, meaning, begin));
    return Response.json(started, { status: started.as === "new" ? 201 : 200 });
  },
});

/** Only the last part of a name counts, so that it can never lead anywhere. */
function fileName(given: string): string {
  const name = (given.toWellFormed().split(/[/\\]/).at(-1) as string).trim();
  if (/^\.*$|\p{Cc}/u.test(name) || name.length > 255)
    throw refusal("BAD_REQUEST", "A file needs a name of at most 255 characters, with no control codes.");
  return name;
}

async function filesIn(request: Request, name: string | undefined, limit: number): Promise<Offered[]> {
  const type = request.headers.get("content-type") ?? "";
  const isForm = /^multipart\/form-data/i.test(type);
  if (!isForm && name === undefined) throw refusal("BAD_REQUEST", "Give the file's name as ?name=, or send a form.");
  const bytes = await bytesOf(request, limit);
  if (!isForm) return [{ name: fileName(name as string), bytes }];
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData().catch(() => {
    throw refusal("BAD_REQUEST", "The form cannot be read.");
  });
  const files = [...form.values()].filter((part) => typeof part !== "string");
  if (files.length === 0 || files.length > MAX_FILES)
    throw refusal("BAD_REQUEST", `The form must have 1 to ${MAX_FILES} files, and has ${files.length}.`);
  return Promise.all(
    files.map(async (file) => ({ name: fileName(file.name), bytes: new Uint8Array(await file.arrayBuffer()) })),
  );
}

const upload = route({
  name: "uploadFiles",
  method: "post",
  path: "/api/loops/{loop}/files",
  role: "approver",
  summary: "Takes files in, as a watched folder would. Sending one again starts nothing new.",
  query: z.strictObject({ name: z.string().optional().describe("The file's name, when the body is the file itself.") }),
  body: ["application/octet-stream", "multipart/form-data"],
  reply: shapes.Taken,
  async answer(call) {
    const { parts, request, param, query } = call;
    const loop = await loopWithRoom(parts, param("loop"));
    const taken = await loop.takeIn(await filesIn(request, query.name, parts.limits.uploadBytes));
    const runs = taken.flatMap((each) => each.runs);
    const problems = taken.flatMap((each) => each.problems).map((problem) => toldOf(call, loop.name, problem));
    const [only] = problems;
    if (runs.length === 0 && only && problems.length === 1 && only.row === undefined)
      throw refusal("UNREADABLE_INPUT", `${only.file}: ${only.message}`);
    return { runs, problems };
  },
});

export const START_ROUTES = [start, upload];
