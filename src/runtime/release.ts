import { readFileSync } from "node:fs";

/** Of the Loopwright that is running. */
export const VERSION: string = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version;
