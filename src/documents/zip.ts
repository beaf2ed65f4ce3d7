import { crc32 } from "node:zlib";
import { unzipSync } from "fflate";
import { bufferOf, checkBytes } from "./limits.js";

/** Starts each entry of an archive's directory. */
const ENTRY = "PK\x01\x02";

/** Unpacks no more than the archive declares, and refuses one that declares too much. */
export function unpack(
  bytes: Uint8Array,
  limit: number,
  wanted: (name: string) => boolean,
): Record<string, Uint8Array> {
  let size = 0;
  unzipSync(bytes, {
    filter(file) {
      if (wanted(file.name)) size += file.originalSize;
      return false;
    },
  });
  checkBytes("unpacks to", size, limit);
  return unzipSync(bytes, { filter: ({ name }) => wanted(name) });
}

/** fflate checks no checksums, and one spoilt byte can change a price without spoiling the XML. */
export function checkSums(bytes: Uint8Array, parts: Record<string, Uint8Array>): void {
  const [file, recorded] = [bufferOf(bytes), new Set<number>()];
  for (let at = file.indexOf(ENTRY); at >= 0 && at + 20 <= file.length; at = file.indexOf(ENTRY, at + 4))
    recorded.add(file.readUInt32LE(at + 16));
  const [spoilt] =
    Object.entries(parts).find(([name, part]) => name.endsWith(".xml") && !recorded.has(crc32(part))) ?? [];
  if (spoilt) throw new Error(`${spoilt} does not match its checksum`);
}
