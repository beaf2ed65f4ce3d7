// Loopwright beside other agent runtimes: see bench/README.md. Tables go to stdout, and progress to stderr.
import { parseArgs } from "node:util";
import { CONTESTANTS } from "./contestants.mjs";
import { install } from "./install.mjs";
import { setting, speedSections } from "./report.mjs";
import { SCENARIOS } from "./scenarios.mjs";
import { targetsSection } from "./targets.mjs";
import { trialSections } from "./trials.mjs";

const USAGE = `Usage: npm run bench -- [flags]

  --contestants a,b  ${Object.keys(CONTESTANTS).join(", ")}
  --scenarios a,b    ${Object.keys(SCENARIOS).join(", ")}
  --repeats N        Default: 5. Slow cells and the trials get fewer.
  --unlimited        Gives those every repeat, and no time limit. That can take hours.
  --no-build         Uses dist/ as it is.`;

function print(paragraphs) {
  for (const paragraph of paragraphs) console.log(`${paragraph}\n`);
}

function checkNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 22 || (major === 22 && minor < 13))
    throw new Error(
      `The peers need Node 22.13 or later, and this is ${process.versions.node}. Put a newer Node first on PATH and run this again. The root needs no new install.`,
    );
}

function picked(flag, list, table) {
  const known = Object.keys(table);
  const names = list?.split(",") ?? known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag} has no "${unknown}". Choose from: ${known.join(", ")}.`);
  return known.filter((name) => names.includes(name));
}

async function main() {
  const { values: flags } = parseArgs({
    options: {
      contestants: { type: "string" },
      scenarios: { type: "string" },
      repeats: { type: "string", default: "5" },
      unlimited: { type: "boolean" },
      "no-build": { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (flags.help) return print([USAGE]);
  if (!/^[1-9]\d*$/.test(flags.repeats))
    throw new Error(`--repeats must be a whole number from 1, not "${flags.repeats}".`);
  const choice = {
    contestants: picked("contestants", flags.contestants, CONTESTANTS),
    scenarios: picked("scenarios", flags.scenarios, SCENARIOS),
    repeats: Number(flags.repeats),
    unlimited: flags.unlimited,
  };
  checkNode();
  install({ build: !flags["no-build"] });
  // This needs what has only now been installed.
  const { measure } = await import("./speed.mjs");
  const cells = await measure(choice);
  print([...setting(choice.contestants), ...speedSections(cells), ...targetsSection(cells)]);
  print(await trialSections(choice));
}

// Exiting, unlike dying of the signal, removes the children and their files.
process.on("SIGINT", () => process.exit(130)).on("SIGTERM", () => process.exit(143));
try {
  await main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
