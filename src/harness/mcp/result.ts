import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { isObject, type Json, mapStrings, sha256 } from "../../journal/json.js";
import type { Files } from "../../runtime/context.js";
import type { Shown } from "../observe.js";

/** The output of an MCP tool. */
export interface McpResult {
  /** Its blocks of text, with a line for each link and file. */
  text: string;
  /** Its structured content. A file in it is replaced by its hash. */
  data?: Json;
  /** Its images, sounds and other binary content. `files.get(hash)` gives the bytes. */
  files?: { hash: string; mimeType: string; bytes: number }[];
}

type Kept = NonNullable<McpResult["files"]>[number];

/** Shorter base64 could be an ordinary word. */
const LEAST_REPLACED = 32;

/** The binary content anywhere in a result, by its base64. Servers repeat it in their structured content. */
function binariesIn(value: unknown, found = new Map<string, string>()): Map<string, string> {
  if (typeof value !== "object" || value === null) return found;
  if (isObject(value)) {
    const isMedia = "mimeType" in value && ["image", "audio", "blob"].includes(String(value.type));
    const encoded = isMedia ? value.data : "uri" in value && value.blob;
    if (typeof encoded === "string") found.set(encoded, String(value.mimeType ?? "application/octet-stream"));
  }
  for (const inner of Object.values(value)) binariesIn(inner, found);
  return found;
}

function lineOf(block: ContentBlock, kept: ReadonlyMap<string, Kept>): string {
  const note = (encoded: string, uri = ""): string => {
    const { mimeType, bytes } = kept.get(encoded) ?? {};
    return `[A file${uri && ` at ${uri}`}${bytes === undefined ? "" : `: ${mimeType}, ${bytes} bytes`}]`;
  };
  if (block.type === "text") return block.text;
  if (block.type === "resource_link")
    return `[A link to ${block.name}: ${block.uri}${block.description ? ` (${block.description})` : ""}]`;
  if (block.type !== "resource") return note(block.data);
  const { resource } = block;
  return "text" in resource ? `[${resource.uri}]\n${resource.text}` : note(resource.blob, resource.uri);
}

export function errorText({ content, structuredContent }: CallToolResult): string {
  const text = content.map((block) => lineOf(block, new Map())).join("\n");
  return text || JSON.stringify(structuredContent) || "It failed, and did not say why.";
}

/** Puts a result's binary content in the store, so that the journal holds only its hash. */
export async function readResult({ content, structuredContent }: CallToolResult, files: Files): Promise<McpResult> {
  const kept = new Map<string, Kept>();
  for (const [encoded, mimeType] of binariesIn([content, structuredContent])) {
    const bytes = Buffer.from(encoded, "base64");
    kept.set(encoded, { hash: sha256(bytes), mimeType, bytes: bytes.length });
    await files.put(bytes);
  }
  const byHash = (text: string): string =>
    [...kept].reduce(
      (rest, [encoded, { hash }]) => (encoded.length < LEAST_REPLACED ? rest : rest.replaceAll(encoded, hash)),
      text,
    );
  return {
    text: byHash(content.map((block) => lineOf(block, kept)).join("\n")),
    data: structuredContent === undefined ? undefined : mapStrings(structuredContent as Json, byHash),
    files: kept.size > 0 ? [...kept.values()] : undefined,
  };
}

/** A model is shown the data only where the text does not already hold it. */
export function present({ text, data, files = [] }: McpResult): Shown {
  const json = data === undefined || files.length > 0 ? "" : JSON.stringify(data);
  const leaves = (value: unknown): string[] =>
    typeof value === "object" ? Object.values(value ?? {}).flatMap(leaves) : [String(value)];
  const isTold = (leaf: string): boolean => text.includes(leaf) || text.includes(JSON.stringify(leaf));
  const adds = json !== "" && (text === "" || !leaves(data).slice(0, 100).every(isTold));
  return { text: [text, adds && json].filter(Boolean).join("\n") || "Done, with no output.", files };
}
