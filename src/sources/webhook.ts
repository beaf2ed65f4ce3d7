import { createHmac, timingSafeEqual } from "node:crypto";
import { type Json, sha256 } from "../journal/json.js";
import { checkKeys, checkOneOf, type Duration, misuse, positiveMs } from "../runtime/definition.js";
import { jsonMessage } from "./payload.js";
import { baseOf, type Message, SOURCE_KEYS, type Source, type SourceOptions, variablesIn } from "./source.js";

export interface WebhookOptions<Data = Json> extends SourceOptions<Data> {
  /** The environment variable that holds the secret. Name two while it is being changed; one that is unset is passed over. */
  secretEnv: string | readonly string[];
  /** `"standard"` is Standard Webhooks, and `"sha256"` an HMAC of the body alone, as GitHub sends. Default: `"standard"`. */
  scheme?: "standard" | "sha256";
  /** For `"sha256"`: where the signature is. Default: `X-Hub-Signature-256`. */
  header?: string;
  /** For `"standard"`: how far its timestamp may be from now. Default: `"5m"`. */
  window?: Duration;
}

/** A source that the server calls. */
export interface Webhook extends Source {
  /** The message in a request, or nothing unless it was signed with one of the secrets, and lately. */
  verified(headers: Headers, body: Uint8Array, now: number): Message | undefined;
}

export const isWebhook = (source: Source): source is Webhook => "verified" in source;

const SHORTEST_KEY = 16;
const MAX_SIGNATURES = 16;
/** Headers reach `map` and the dead letters, so those that could let anyone in stay behind. */
const PRIVATE_HEADER = /sign|hmac|auth|cookie|token|secret|key|jwt|assertion/;
const FILES: Readonly<Record<string, string>> = {
  "text/csv": "csv",
  "text/tab-separated-values": "tsv",
  "text/markdown": "md",
  "application/pdf": "pdf",
  "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
  "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
  "application/jsonl": "jsonl",
  "application/x-ndjson": "jsonl",
};

function keysIn(names: readonly string[], scheme: string): Buffer[] {
  const keys = names.flatMap((name) => {
    const secret = process.env[name]?.trim();
    if (!secret) return [];
    const encoded = scheme === "standard" ? secret.replace(/^whsec_/, "") : undefined;
    if (encoded !== undefined && !/^[A-Za-z0-9+/]+={0,2}$/.test(encoded))
      throw misuse(`${name} must be whsec_ and a key in base64. Make one with: openssl rand -base64 32`);
    const key = encoded === undefined ? Buffer.from(secret) : Buffer.from(encoded, "base64");
    if (key.length < SHORTEST_KEY)
      throw misuse(`The secret in ${name} could be guessed. It needs ${SHORTEST_KEY} bytes or more.`);
    return [key];
  });
  if (keys.length > 0) return keys;
  throw misuse(`A webhook's secret is missing. Set ${names.join(" or ")} in the environment or in the file .env.`);
}

function isSigned(keys: readonly Buffer[], prefix: string, body: Uint8Array, offered: readonly Buffer[]): boolean {
  return keys
    .map((key) => createHmac("sha256", key).update(prefix).update(body).digest())
    .some((right) => offered.some((each) => each.length === right.length && timingSafeEqual(each, right)));
}

/** Gives the message's id, which is signed with it. Svix sends the same under its own names. */
function standardKey(
  keys: Buffer[],
  headers: Headers,
  body: Uint8Array,
  isFresh: (at: number) => boolean,
): string | undefined {
  const [id = "", time = "", signatures = ""] = ["id", "timestamp", "signature"].map(
    (name) => headers.get(`webhook-${name}`) ?? headers.get(`svix-${name}`) ?? "",
  );
  const offered = signatures
    .split(" ", MAX_SIGNATURES)
    .flatMap((each) => (each.startsWith("v1,") ? [Buffer.from(each.slice(3), "base64")] : []));
  const isRight = isSigned(keys, `${id}.${time}.`, body, offered);
  return isRight && id !== "" && /^\d+$/.test(time) && isFresh(Number(time) * 1000) ? id : undefined;
}

/** Nothing but the body is signed, so nothing else can tell a replay from a new message. */
function plainKey(keys: Buffer[], header: string, body: Uint8Array): string | undefined {
  const written = header.replace(/^sha256=/i, "");
  const offered = Buffer.from(written, /^[0-9a-f]{64}$/i.test(written) ? "hex" : "base64");
  return isSigned(keys, "", body, [offered]) ? sha256(body).slice(0, 32) : undefined;
}

function contentOf(name: string, headers: Headers, bytes: Uint8Array): Message {
  const type = (headers.get("content-type") ?? "").split(";")[0]?.trim().toLowerCase() ?? "";
  const message = jsonMessage(bytes);
  // The type is not signed, and curl calls any body a form, so what is JSON is read as that.
  if (!("unreadable" in message)) return message;
  if (Object.hasOwn(FILES, type)) return { file: { name: `${name}.${FILES[type]}`, bytes } };
  const form = type === "application/x-www-form-urlencoded" && message.text;
  return form && /^[^\s{[="]+=/.test(form) ? { data: Object.fromEntries(new URLSearchParams(form)) } : message;
}

/** Takes signed requests at `POST /hooks/<loop>/<name>`, and answers each once it is on disk. */
export function webhook<Data = Json>(options: WebhookOptions<Data>): Source {
  checkKeys(options, [...SOURCE_KEYS, "secretEnv", "scheme", "header", "window"], "webhook");
  const { scheme = "standard", header = "X-Hub-Signature-256" } = options;
  checkOneOf(scheme, ["standard", "sha256"], "webhook: scheme");
  const stray = scheme === "standard" ? "header" : "window";
  if (options[stray] !== undefined) throw misuse(`webhook: the scheme "${scheme}" has no ${stray}.`);
  if (typeof header !== "string" || !/^[\w-]+$/.test(header)) throw misuse("webhook: header must be a header's name.");
  const secrets = variablesIn(options.secretEnv, "webhook: secretEnv");
  const windowMs = positiveMs(options.window ?? "5m", "webhook: window");
  const base = baseOf("webhook", options);
  let keys: Buffer[] = [];
  const source: Webhook = {
    ...base,
    secrets,
    open() {
      keys = keysIn(secrets, scheme);
      return {};
    },
    verified(headers, body, now) {
      const key =
        scheme === "standard"
          ? standardKey(keys, headers, body, (at) => Math.abs(now - at) <= windowMs)
          : plainKey(keys, headers.get(header) ?? "", body);
      if (key === undefined) return undefined;
      const open = [...headers].filter(([name]) => !PRIVATE_HEADER.test(name) && name !== header.toLowerCase());
      return { ...contentOf(base.name, headers, body), key, headers: Object.fromEntries(open) };
    },
  };
  return source;
}
