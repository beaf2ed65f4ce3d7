import { unzipSync } from "fflate";
import { checkBytes } from "./limits.js";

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
