import { unreadable } from "./limits.js";

export function attempt(encoding: string, bytes: Uint8Array): string | undefined {
  try {
    // As a stream, since some versions of Node otherwise read Windows-1252 as Latin-1 and lose its quotation marks.
    const decoder = new TextDecoder(encoding, { fatal: true });
    return decoder.decode(bytes, { stream: encoding !== "utf-8" }) + decoder.decode();
  } catch {
    return undefined;
  }
}

/** UTF-16 without a byte order mark shows in the zero beside each separator and line break. */
export function utf16Of(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const zeros = [0, 0];
  const start = bytes.subarray(0, 4096);
  for (const [index, byte] of start.entries()) if (byte === 0) zeros[index % 2] = (zeros[index % 2] ?? 0) + 1;
  const [even = 0, odd = 0] = zeros;
  if (Math.max(even, odd) < Math.max(2, start.length / 50)) return undefined;
  return odd > even ? "utf-16le" : "utf-16be";
}

/** UTF-8 with a few bytes spoilt may still decode as GB18030, into nonsense. */
function damagedUtf8Line(bytes: Uint8Array): number | undefined {
  const text = new TextDecoder().decode(bytes.subarray(0, 2 ** 20));
  const spoilt = text.match(/\uFFFD/g)?.length ?? 0;
  const sound = text.match(/[\u0800-\uFFFC]/g)?.length ?? 0;
  if (sound <= 4 * spoilt) return undefined;
  const whole = new TextDecoder().decode(bytes);
  return whole.slice(0, whole.indexOf("\uFFFD")).split("\n").length;
}

/** Reads UTF-8 or UTF-16, or else asks `legacy`. Strict UTF-8 comes first, since detectors misjudge short files. */
export function decodeWith(bytes: Uint8Array, legacy: (bytes: Uint8Array) => string | undefined): string | undefined {
  const utf16 = utf16Of(bytes);
  let text = attempt(utf16 ?? "utf-8", bytes);
  if (text === undefined && !utf16) {
    const line = damagedUtf8Line(bytes);
    if (line !== undefined)
      throw unreadable(`It is UTF-8 with broken characters, first on line ${line}. Export it again.`);
    text = legacy(bytes);
  }
  return text === undefined ? undefined : unpadded(text);
}

/** Some tools pad a file with zeros, or end it with the DOS end-of-file mark. */
export function unpadded(text: string): string {
  let end = text.length;
  while (end > 0 && [0, 0x1a].includes(text.charCodeAt(end - 1))) end--;
  return text.slice(0, end).replace(/^\uFEFF+/, "");
}
