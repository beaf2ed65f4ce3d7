import { z } from "zod";
import { deadLetter, deadLetters, discardLetter, placeOf } from "../../sources/dead-letters.js";
import { loopWithRoom } from "../parts.js";
import { limit, paged, route } from "./route.js";
import * as shapes from "./shapes.js";
import { toldOf } from "./subjects.js";

const list = route({
  name: "listDeadLetters",
  method: "get",
  path: "/api/dead-letters",
  role: "viewer",
  summary: "What the sources could not take in, oldest first.",
  query: z.strictObject({ task: z.string().optional(), after: z.string().optional(), limit: limit(50, 500) }),
  reply: shapes.DeadLetters,
  async answer(call) {
    const { parts, query } = call;
    const found = await deadLetters(parts.runtime, { ...query, limit: query.limit + 1 });
    const [letters, next] = paged(found, query.limit, placeOf);
    return { deadLetters: letters.map((letter) => toldOf(call, letter.task, letter)), next };
  },
});

const retry = route({
  name: "retryDeadLetter",
  method: "post",
  path: "/api/dead-letters/{id}/retry",
  role: "approver",
  summary: "Takes its file or message in again. What still has a problem stays a dead letter.",
  reply: shapes.Taken,
  async answer(call) {
    const { parts, param, holder } = call;
    const letter = await deadLetter(parts.runtime, param("id"));
    const { runs, problems } = await (await loopWithRoom(parts, letter.task)).sources.retry(letter);
    parts.telemetry.log.info({ task: letter.task, letter: letter.id, by: holder?.name }, "dead letter retried");
    const file = letter.what.replace(/, row \d+$/, "");
    return { runs, problems: problems.map((problem) => ({ file, ...toldOf(call, letter.task, problem) })) };
  },
});

const discard = route({
  name: "discardDeadLetter",
  method: "delete",
  path: "/api/dead-letters/{id}",
  role: "admin",
  summary: "Gives it up. It does not come back when the same is seen again.",
  reply: shapes.Recorded,
  async answer({ parts, param, holder }) {
    await discardLetter(parts.runtime, param("id"));
    parts.telemetry.log.info({ letter: param("id"), by: holder?.name }, "dead letter discarded");
    return { recorded: true };
  },
});

export const DEAD_LETTER_ROUTES = [list, retry, discard];
