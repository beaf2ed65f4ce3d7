import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** The browser that `CHROME_PATH` names, or else the one on the PATH. */
export function launchChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath =
    process.env.CHROME_PATH || NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error("This needs Chromium. Put it on the PATH, or its path in CHROME_PATH.");
  // Without a UTF-8 locale, it cannot save a file under a Chinese name.
  return chromium.launch({ executablePath, args: QUIET, env: { ...process.env, LC_ALL: "C.UTF-8" } });
}
