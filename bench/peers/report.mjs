// The samples of speed as Markdown, with the setting in which they were taken.
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import { CONTESTANTS } from "./contestants.mjs";
import { ROOT, versionOf } from "./install.mjs";
import { figure, median, section } from "./markdown.mjs";
import { SCENARIOS, WARM_UP } from "./scenarios.mjs";
import { RESULT_BYTES } from "./script.mjs";

const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;
const middle = (samples, key) => median(samples.map((sample) => sample[key]));
const spread = (values) => (values.length > 1 ? `${figure(Math.min(...values))}–${figure(Math.max(...values))}` : "–");

export function setting(contestants) {
  const packages = new Set(contestants.flatMap((name) => CONTESTANTS[name].packages ?? []));
  const commit = spawnSync("git", ["describe", "--always", "--dirty"], { cwd: ROOT, encoding: "utf8" }).stdout?.trim();
  const machine = `${availableParallelism()} cores (${cpus()[0].model}) and ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    `Node ${process.versions.node} on ${process.platform} ${process.arch}, with ${machine}${commit ? `, at commit ${commit}` : ""}.`,
    ...(packages.size > 0
      ? [`Versions: ${[...packages].map((name) => `\`${name}\` ${versionOf(name)}`).join(", ")}.`]
      : []),
  ];
}

function runsSection(scenario, cells) {
  const { title, runs, steps } = SCENARIOS[scenario];
  const payload = runs * steps * RESULT_BYTES;
  const notes = [];
  const rows = cells.map(({ name, samples: all, limitMs }) => {
    const { title, storesNothing } = CONTESTANTS[name];
    const samples = all.filter((sample) => !sample.stopped);
    if (samples.length < all.length) {
      const { toolCalls, ms } = all.find((sample) => sample.stopped);
      const pace = `${figure(ms / toolCalls)} ms a step so far`;
      notes.push(`${title} was stopped at its limit of ${limitMs / 1000} s, after ${toolCalls} steps (${pace}).`);
    }
    if (all.length === 0) notes.push(`${title} would take minutes, so it runs only with \`--unlimited\`.`);
    if (samples.length === 0)
      return [title, all.length > 0 ? "stopped" : "not run", ...Array(runs > 1 ? 7 : 6).fill("–")];
    const speeds = samples.map(({ ms }) => (runs > 1 ? (runs * 1000) / ms : ms / steps));
    const stored = middle(samples, "storedBytes");
    return [
      title,
      figure(median(speeds)),
      spread(speeds),
      samples.length,
      figure(middle(samples, "cpuMs") / (runs * steps)),
      megabytes(middle(samples, "peakBytes")),
      ...(storesNothing ? ["nothing", "–"] : [megabytes(stored), figure(stored / payload)]),
      ...(runs > 1 ? [middle(samples, "mostAtOnce")] : []),
    ];
  });
  const head = ["", runs > 1 ? "Runs a second" : "ms a step", "Range", "Repeats", "CPU ms a step", "Peak memory"];
  head.push("Stored", "Stored ÷ payload", ...(runs > 1 ? ["Most under way"] : []));
  return section(title, head, rows, [`The payload is ${megabytes(payload)}.`, ...notes].join("\n"));
}

function importSection(cells) {
  const rows = cells.map(({ name, alone, samples }) => [
    alone ? `\`${name}\` alone` : CONTESTANTS[name].title,
    figure(middle(samples, "ms")),
    spread(samples.map(({ ms }) => ms)),
    samples.length,
    alone ? "–" : figure(middle(samples, "firstAnswerMs")),
  ]);
  return section(SCENARIOS.import.title, ["", "ms to import", "Range", "Repeats", "ms to a first answer"], rows);
}

export function speedSections(cells) {
  if (cells.length === 0) return [];
  const of = (scenario) => cells.filter((cell) => cell.scenario === scenario);
  return [
    `Figures are medians. A step is one call of an instant scripted model and one of a tool that returns 1 KB. Runs are timed after ${WARM_UP.runs} runs of ${WARM_UP.steps} steps to warm up, and each that finished was checked for the same work.`,
    ...["short", "long", "many"].flatMap((scenario) => runsSection(scenario, of(scenario))),
    ...importSection(of("import")),
  ];
}
