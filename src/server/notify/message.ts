import { isObject, type Json, type JsonObject } from "../../journal/json.js";
import type { Request } from "../../runtime/views.js";
import { summaryIn } from "../../runtime/wording.js";
import { clipped } from "../../sources/views/values.js";
import type { Variables } from "./formats.js";
import { type Hook, PLACEHOLDER } from "./hook.js";

/** How many requests a message about many quotes. */
export const QUOTED = 3;
/** Slack takes 3,000 characters in a block, and escaping may make five of one. */
export const MAX_QUOTED = 450;

const WORDS = {
  en: {
    approval: "Approval needed",
    question: "A question",
    escalation: "Needs a person",
    urgent: "Urgent: ",
    action: "Open the inbox",
    many: (count: number) => `${count} new requests`,
    more: (count: number) => `and ${count} more`,
  },
  zh: {
    approval: "待审批",
    question: "待回答",
    escalation: "需人工处理",
    urgent: "紧急：",
    action: "打开收件箱",
    many: (count: number) => `${count} 项新请求`,
    more: (count: number) => `另有 ${count} 项`,
  },
};

export type Quoted = Request & { task: string };

/** One line each, so that a product's name cannot pass for another request. */
export const inertFor =
  ({ format }: Hook) =>
  (text: string, most = 80): string =>
    format.escape(clipped(text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]+/gu, " "), most));

function variablesOf(hook: Hook, quoted: readonly Quoted[], count: number): Variables {
  const { lang, publicUrl } = hook;
  const [words, first, inert] = [WORDS[lang], quoted[0] as Quoted, inertFor(hook)];
  const lines = quoted.map((request) => inert(summaryIn(request, lang), MAX_QUOTED / quoted.length));
  const what = count > 1 ? words.many(count) : `${words[first.kind]} · ${inert(first.run)}`;
  return {
    title: (first.priority === "high" ? words.urgent : "") + what,
    summary: [...lines, ...(count > lines.length ? [words.more(count - lines.length)] : [])].join("\n"),
    link: `${publicUrl}#/inbox${count > 1 ? "" : `/${first.id}`}`,
    action: words.action,
    count,
    request: first.id,
    run: inert(first.run, 400),
    loop: inert(first.task),
    kind: first.kind,
    reason: inert(first.reason),
    priority: first.priority,
  };
}

/** Values go into the strings of parsed JSON, once, so they can neither change its shape nor be taken for placeholders. */
function filled(template: Json, variables: Variables): Json {
  if (template === "{{count}}") return variables.count;
  if (typeof template === "string")
    return template.replace(PLACEHOLDER, (_, name: keyof Variables) => String(variables[name]));
  if (Array.isArray(template)) return template.map((each) => filled(each, variables));
  if (!isObject(template)) return template;
  return Object.fromEntries(Object.entries(template).map(([key, value]) => [key, filled(value, variables)]));
}

export function messageWith(hook: Hook, variables: Variables): JsonObject {
  const signature = hook.secret === undefined ? {} : hook.format.sign?.(hook.secret, Date.now());
  return { ...(filled(hook.body, variables) as JsonObject), ...signature };
}

/** The message about `count` requests, of which the most pressing are quoted. */
export function messageAbout(hook: Hook, quoted: readonly Quoted[], count: number): JsonObject {
  return messageWith(hook, variablesOf(hook, quoted, count));
}
