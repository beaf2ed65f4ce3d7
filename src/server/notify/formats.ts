import { createHmac } from "node:crypto";
import type { JsonObject } from "../../journal/json.js";

/** How one kind of receiver is spoken to. */
export interface Format {
  body: JsonObject;
  /** Makes users' text inert in its markup. */
  escape(text: string): string;
  /** The fields that sign a body. */
  sign?(secret: string, now: number): JsonObject;
  /** What is wrong, according to an answer whose status was a success. */
  refusal?(answer: string): string | undefined;
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const fullWidth = (mark: string): string => String.fromCharCode(mark.charCodeAt(0) + 0xfee0);

/** Chat programs find mentions and addresses in plain text by themselves. A zero-width space keeps them from it. */
const unlinked = (text: string): string =>
  text.replaceAll("@", fullWidth).replace(/:(?=\/\/)|(?<=[\p{L}\p{N}])\.(?=[a-z]{2})/giu, "$&\u200b");

function feishuRefusal(answer: string): string | undefined {
  try {
    const { code, StatusCode, msg = "" } = JSON.parse(answer);
    return (code ?? StatusCode) === 0 ? undefined : `Feishu answered with the code ${code}: ${msg}`;
  } catch {
    return "The answer is not Feishu's.";
  }
}

export const VARIABLES = [
  "title",
  "summary",
  "link",
  "action",
  "count",
  "request",
  "run",
  "loop",
  "kind",
  "reason",
  "priority",
] as const;
export type Variables = Record<Exclude<(typeof VARIABLES)[number], "count">, string> & { count: number };

export const FORMATS: Record<"json" | "slack" | "feishu", Format> = {
  json: { body: Object.fromEntries(VARIABLES.map((name) => [name, `{{${name}}}`])), escape: (text) => text },
  slack: {
    body: {
      text: "{{title}}",
      blocks: [
        { type: "section", text: { type: "plain_text", text: "{{title}}\n{{summary}}", emoji: false } },
        { type: "section", text: { type: "mrkdwn", text: "<{{link}}|{{action}}>", verbatim: true } },
      ],
    },
    escape: (text) => unlinked(text).replace(/[&<>]/g, (mark) => ENTITIES[mark] as string),
  },
  feishu: {
    body: {
      msg_type: "post",
      content: {
        post: {
          zh_cn: {
            title: "{{title}}",
            content: [[{ tag: "text", text: "{{summary}}" }], [{ tag: "a", text: "{{action}}", href: "{{link}}" }]],
          },
        },
      },
    },
    // Its kinds of message share no way of escaping, so the marks become their full-width twins.
    escape: (text) => unlinked(text).replace(/[<>[\]]/g, fullWidth),
    sign(secret, now) {
      const timestamp = String(Math.floor(now / 1000));
      return { timestamp, sign: createHmac("sha256", `${timestamp}\n${secret}`).digest("base64") };
    },
    refusal: feishuRefusal,
  },
};
