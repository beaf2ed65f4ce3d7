import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { codeOf } from "../journal/errors.js";
import type { Config } from "./config.js";
import { command } from "./hints.js";
import { isYaml } from "./load.js";
import { SCHEMA_FILE, STARTERS } from "./starter.js";
import { print, printJson, quoted } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

const WORDS = {
  en: {
    wrote: (file: string) => `Wrote ${file}`,
    wouldWrite: (file: string) => `Would write ${file}`,
    next: "Run it:",
    taken: (file: string) => `${file} is already there, so nothing was written. Give another name:`,
    reserved: "loopwright.yaml holds the settings. Give the loop another name:",
    ending: "A loop's file ends in .yaml or .yml:",
  },
  zh: {
    wrote: (file: string) => `已写入 ${file}`,
    wouldWrite: (file: string) => `将写入 ${file}`,
    next: "运行它：",
    taken: (file: string) => `${file} 已经存在，所以没有写入任何文件。请换一个名字：`,
    reserved: "loopwright.yaml 是设置文件。请给循环换一个名字：",
    ending: "循环的文件名要以 .yaml 或 .yml 结尾：",
  },
};

/** All of the files or none, and never over one that is there. */
function writeNew(files: readonly [path: string, text: string][]): void {
  const written: string[] = [];
  try {
    for (const [path, text] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "wx" });
      written.push(path);
    }
  } catch (error) {
    for (const path of written) rmSync(path);
    throw usageError(`${files[written.length]?.[0]} cannot be written (${codeOf(error)}).`);
  }
}

/** Writes a loop that runs as it is, a sample input, and the schema by which editors check the loop with no network. */
export async function init(given: string | undefined, config: Config): Promise<number> {
  const [words, starter] = [WORDS[config.lang], STARTERS[config.lang]];
  const refusal = (why: string): Error => usageError(`${why} ${command(config, "init", "my-loop.yaml")}`);
  const named = given?.replace(/[/\\]$/, "/loop") || "loop";
  const file = extname(named) === "" ? `${named}.yaml` : named;
  if (!isYaml(file)) throw refusal(words.ending);
  if (basename(file) === "loopwright.yaml") throw refusal(words.reserved);
  const sample = `${file.slice(0, -extname(file).length)}-input.jsonl`;
  const taken = [file, sample].find((path) => existsSync(path));
  if (taken) throw refusal(words.taken(taken));
  const schema = file.slice(0, -basename(file).length) + SCHEMA_FILE;
  const files: [string, string][] = [
    [file, starter.loop],
    [sample, starter.input],
  ];
  if (!existsSync(schema))
    files.push([schema, readFileSync(new URL(`../../schema/${SCHEMA_FILE}`, import.meta.url), "utf8")]);
  if (!config.dryRun) writeNew(files);
  const next = command(
    config,
    "run",
    quoted(file),
    quoted(sample),
    ...(config.given.lang ? ["--lang", config.lang] : []),
  );
  if (config.json) printJson({ files: files.map(([path]) => path), written: !config.dryRun, next });
  else if (config.dryRun) for (const [path] of files) print(words.wouldWrite(path));
  else if (!config.quiet) print([...files.map(([path]) => words.wrote(path)), "", words.next, `  ${next}`].join("\n"));
  return EXIT.ok;
}
