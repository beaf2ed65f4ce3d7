import { z } from "zod";
import { refusal } from "../refusal.js";
import type { Holder } from "../tokens.js";
import { ALERT_ROUTES } from "./alerts.js";
import { DEAD_LETTER_ROUTES } from "./dead-letters.js";
import { FOLLOW_ROUTES } from "./follow.js";
import { HOOK_ROUTES } from "./hooks.js";
import { LOOP_ROUTES } from "./loops.js";
import { MEASURE_ROUTES } from "./measures.js";
import { openApiOf } from "./openapi.js";
import { OVERVIEW_ROUTES } from "./overview.js";
import { REQUEST_ROUTES } from "./requests.js";
import { type Route, route } from "./route.js";
import { RUN_ROUTES } from "./runs.js";
import * as shapes from "./shapes.js";
import { START_ROUTES } from "./starts.js";
import { SWITCH_ROUTES } from "./switches.js";

const checking = { method: "get", role: "anyone", reply: z.object({ status: z.literal("ok") }) } as const;
const reading = { method: "get", role: "viewer" } as const;
const OK = { status: "ok" } as const;
let document: object | undefined;

export const ROUTES: readonly Route[] = [
  route({ ...checking, name: "checkHealth", path: "/healthz", summary: "The process is alive.", answer: () => OK }),
  route({
    ...checking,
    name: "checkReadiness",
    path: "/readyz",
    summary: "The store answers, and the service is not closing.",
    async answer({ parts }) {
      if (parts.closing.aborted) throw refusal("CLOSED", "The service is closing.");
      await parts.runtime.get("");
      return OK;
    },
  }),
  route({
    ...reading,
    name: "getMetrics",
    path: "/metrics",
    summary: "Metrics for Prometheus.",
    reply: "text/plain",
    answer: async ({ parts }) =>
      new Response(await parts.telemetry.metrics(), {
        headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
      }),
  }),
  route({
    ...reading,
    name: "getOpenApi",
    path: "/openapi.json",
    summary: "This document.",
    reply: "application/json",
    answer() {
      document ??= openApiOf(ROUTES);
      return Response.json(document);
    },
  }),
  route({
    ...reading,
    name: "getMe",
    path: "/api/me",
    summary: "Whose the token is.",
    reply: shapes.Me,
    answer: ({ holder }) => ({ name: (holder as Holder).name, role: (holder as Holder).role }),
  }),
  ...LOOP_ROUTES,
  ...START_ROUTES,
  ...FOLLOW_ROUTES,
  ...RUN_ROUTES,
  ...REQUEST_ROUTES,
  ...DEAD_LETTER_ROUTES,
  ...SWITCH_ROUTES,
  ...HOOK_ROUTES,
  ...OVERVIEW_ROUTES,
  ...ALERT_ROUTES,
  ...MEASURE_ROUTES,
];
