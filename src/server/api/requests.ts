import { z } from "zod";
import { checkOpen, type Grant } from "../../runtime/answers.js";
import { hintsOf } from "../../sources/views.js";
import { limit, note, paged, route } from "./route.js";
import * as shapes from "./shapes.js";
import { listedRequest, shownWith, subjectOf } from "./subjects.js";

const list = route({
  name: "listRequests",
  method: "get",
  path: "/api/requests",
  role: "viewer",
  summary: "What people are asked, by priority and then by age.",
  query: z.strictObject({ task: z.string().optional(), after: z.string().optional(), limit: limit(50, 500) }),
  reply: shapes.Requests,
  async answer({ parts: { runtime }, query, lang }) {
    const [requests, next] = paged(
      await runtime.requests({ ...query, limit: query.limit + 1 }),
      query.limit,
      ({ id }) => id,
    );
    const counts = (await runtime.requestCounts()).filter(({ task }) => (query.task ?? task) === task);
    const total = counts.reduce((sum, each) => sum + each.requests, 0);
    return { requests: requests.map((request) => listedRequest(request, lang)), next, total };
  },
});

const read = route({
  name: "getRequest",
  method: "get",
  path: "/api/requests/{request}",
  role: "viewer",
  summary: "One request, open or not, with what is needed to decide it.",
  reply: shapes.RequestDetail,
  async answer(call) {
    const id = call.param("request");
    const request = (await call.parts.runtime.request(id)) ?? checkOpen(id, undefined);
    const subject = await subjectOf(call, request.run, request);
    const [{ data, schema }, { task }] = [request, subject.run];
    return {
      ...listedRequest(request, call.lang),
      task,
      data,
      schema,
      hints: hintsOf(subject),
      ...(await shownWith(subject)),
    };
  },
});

const deciding = { method: "post", role: "approver", reply: shapes.Recorded } as const;
const RECORDED = { recorded: true };

const approve = route({
  ...deciding,
  name: "approveRequest",
  path: "/api/requests/{request}/approve",
  summary: "Approves a request, in the name of the token's holder.",
  body: z.strictObject({ note, set: z.record(z.string(), z.unknown()).optional().describe("Arguments to edit.") }),
  answer: ({ parts, param, body, holder }) =>
    parts.runtime.approve(param("request"), { ...body, by: holder?.name }).then(() => RECORDED),
});

const reject = route({
  ...deciding,
  name: "rejectRequest",
  path: "/api/requests/{request}/reject",
  summary: "Rejects a request.",
  body: z.strictObject({ note, stop: z.boolean().optional().describe("Ends the run, even if a model made the call.") }),
  answer: ({ parts, param, body, holder }) =>
    parts.runtime.reject(param("request"), { ...body, by: holder?.name }).then(() => RECORDED),
});

const [amount, duration] = [z.number().optional(), z.string().optional().describe("Such as `5m`.")];

const answer = route({
  ...deciding,
  name: "answerRequest",
  path: "/api/requests/{request}/answer",
  summary: "Answers a question or an escalation, with a value, guidance or more budget.",
  body: z.strictObject({
    note,
    value: z.unknown().optional().describe("It is checked against the request's schema."),
    grant: z
      .strictObject({ turns: amount, tokens: amount, usd: amount, rounds: amount, time: duration, deadline: duration })
      .optional(),
  }),
  answer: ({ parts, param, body, holder }) =>
    parts.runtime
      .answer(param("request"), { ...body, grant: body.grant as Grant, by: holder?.name })
      .then(() => RECORDED),
});

const retry = route({
  ...deciding,
  name: "retryRequest",
  path: "/api/requests/{request}/retry",
  summary: "Has the run try again at a request whose `retry` is true. Its other requests stay open.",
  body: z.strictObject({ note }),
  answer: ({ parts, param, body, holder }) =>
    parts.runtime.retryRequest(param("request"), { ...body, by: holder?.name }).then(() => RECORDED),
});

export const REQUEST_ROUTES = [list, read, approve, reject, answer, retry];
