import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { Store } from "../journal/store.js";
import type { Model } from "./model.js";

/** A file in the store that a tool gave. */
export interface Attachment {
  hash: string;
  mimeType: string;
  bytes: number;
}

/** About what providers charge for a large image. */
export const IMAGE_TOKENS = 1600;
/** The strictest provider takes 5 MB of base64. */
const MAX_BYTES = 3_750_000;
export const MAX_IMAGES = 8;

export const isViewable = ({ mimeType, bytes }: Attachment): boolean =>
  /^image\/(png|jpeg|gif|webp)$/.test(mimeType) && bytes <= MAX_BYTES;

/** Few providers take an image in a tool's result, so it follows in a message. Until that is sent, it holds hashes. */
export function imageMessage(images: readonly Attachment[]): LanguageModelV3Message {
  const parts = images.map(({ hash, mimeType }) => ({ type: "file", mediaType: mimeType, data: hash }) as const);
  return { role: "user", content: [{ type: "text", text: "The images in those results:" }, ...parts] };
}

const hashesIn = ({ role, content }: LanguageModelV3Message): string[] =>
  role === "user" ? content.flatMap((part) => (part.type === "file" ? [String(part.data)] : [])) : [];

const refused = new WeakMap<Model, Set<string>>();

async function filled(
  messages: readonly LanguageModelV3Message[],
  wanted: readonly string[],
  store: Store,
): Promise<LanguageModelV3Message[]> {
  const images = new Map(await Promise.all(wanted.map(async (hash) => [hash, await store.blob(hash)] as const)));
  return messages.flatMap((message): LanguageModelV3Message[] => {
    if (message.role !== "user" || hashesIn(message).length === 0) return [message];
    const content = message.content.flatMap((part): typeof message.content => {
      if (part.type !== "file") return [part];
      const data = images.get(String(part.data));
      return data ? [{ ...part, data }] : [];
    });
    return content.length > 1 ? [{ ...message, content }] : [];
  });
}

/**
 * Sends a prompt with its latest images. If it is refused it goes again without them, and that model is not sent them
 * again. A model for which personal data are masked gets none, since an image cannot be masked.
 */
export async function sendWithImages<Sent>(
  messages: LanguageModelV3Message[],
  model: Model,
  store: Store,
  send: (messages: LanguageModelV3Message[]) => PromiseLike<Sent>,
): Promise<Sent> {
  const all = messages.filter(({ role }) => role === "user").flatMap(hashesIn);
  if (all.length === 0) return send(messages);
  const wanted = model.mask.length > 0 ? [] : all.slice(-MAX_IMAGES).filter((hash) => !refused.get(model)?.has(hash));
  try {
    return await send(await filled(messages, wanted, store));
  } catch (error) {
    const { statusCode = 0 } = (error ?? {}) as { statusCode?: number };
    if (wanted.length === 0 || ![400, 404, 413, 415, 422, 500].includes(statusCode)) throw error;
    const sent = await send(await filled(messages, [], store));
    refused.set(model, new Set([...(refused.get(model) ?? []), ...wanted].slice(-1000)));
    return sent;
  }
}
