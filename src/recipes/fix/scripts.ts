import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, posix, resolve } from "node:path";

// All of this is a guess at what a shell command means. It decides what to protect, show or say, and never what to run.

const INTERPRETER = /^(sh|bash|zsh|dash|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|lua|Rscript)$/;
/** Every file that one of these is given is a test. */
const RUNNER = /^(pytest|unittest|mocha|jest|vitest|ava|tape?|jasmine|bats|rspec|phpunit|prove)$/;
/** These start the rest of their words. */
const LAUNCHER =
  /^(\w+=.*|env|exec|time|timeout|nice|npx|bunx|cross-env|c8|nyc|uv|poetry|pipenv|bundle|run|-.*|\d+\w?)$/;
const PRELOADS = /^(-r|--(require|import|loader))$/;
/** What follows such a flag is code under test. */
const NAMES_CODE = /^--.*(cov|include|exclude|ignore|watch|related|doctest)[^=]*$/i;
const SCRIPT = /^\S+\.(sh|[cm]?[jt]s|py|rb|pl|php|lua|R)$/;
const TOKEN = /(?:"[^"]*"|'[^']*'|[^\s"';&|<>()])+|[;&|\n]/g;

export const expanded = (path: string): string => (/^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : path);
export const isGlob = (path: string): boolean => path.includes("*");

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The simple commands in a line, each as its words without their quotes. */
function stepsOf(command: string): string[][] {
  const steps: string[][] = [[]];
  for (const token of command.match(TOKEN) ?? []) {
    if (/^[;&|\n]$/.test(token)) steps.push([]);
    else steps.at(-1)?.push(token.replace(/(["'])(.*?)\1/gs, "$2"));
  }
  return steps.filter((words) => words.length > 0);
}

/** The absolute paths in a command, also within its quotes and after `=`. */
export function absolutePathsIn(command: string): string[] {
  const words = stepsOf(command)
    .flat()
    .flatMap((word) => [word, ...stepsOf(word).flat()]);
  const paths = words.map((word) => expanded(word.replace(/^[\w-]+=/, "")));
  return [...new Set(paths.filter((path) => /^\/(?!dev\/|proc\/)/.test(path)))];
}

/** Where a command stands: `cwd` is counted from `folder`, unless it is absolute. */
interface Place {
  folder: string;
  cwd: string;
  /** The package scripts that have been followed. With none, they are not. */
  followed?: Set<string>;
}

const pathAt = ({ cwd }: Place, word: string): string =>
  posix.isAbsolute(expanded(word)) ? expanded(word) : posix.join(cwd, word);
const has = (place: Place, word: string): boolean => isFile(resolve(place.folder, pathAt(place, word)));

/** The file of `check.py::test_a`, or of `checks.tokens.Expiry`. */
function fileFor(place: Place, word: string): string[] {
  const parts = word.split(".");
  const modules = parts.map((_, count) => `${parts.slice(0, count + 1).join("/")}.py`);
  return [word.replace(/::.*|:\d+$/, ""), ...modules].filter((each) => has(place, each));
}

function behindPackageScript(name: string, place: Place): string[] {
  const file = resolve(place.folder, place.cwd, "package.json");
  if (!place.followed || place.followed.has(`${file} ${name}`)) return [];
  place.followed.add(`${file} ${name}`);
  try {
    const { scripts } = JSON.parse(readFileSync(file, "utf8")) as { scripts: Record<string, unknown> };
    return ["pre", "", "post"].flatMap((when) => startedIn(String(scripts[when + name] ?? ""), place));
  } catch {
    return [];
  }
}

function startedBy(words: readonly string[], place: Place): string[] {
  const start = words.findIndex((word) => !LAUNCHER.test(word));
  const [program = "", ...rest] = start < 0 ? [] : words.slice(start);
  const at = (found: readonly string[]): string[] => found.map((word) => pathAt(place, word));
  const after = (flag: string): string | undefined => rest.find((_, index) => rest[index - 1] === flag);
  const given = rest.filter((word, index) => !word.startsWith("-") && !NAMES_CODE.test(rest[index - 1] ?? ""));
  const name = basename(program);
  if (/^(npm|pnpm|yarn)$/.test(name)) {
    const script = given.find((word) => !/^run(-script)?$/.test(word)) ?? "";
    return [...behindPackageScript(script === "t" ? "test" : script, place), ...startedBy(rest, place)];
  }
  if (RUNNER.test(name) || (INTERPRETER.test(name) && rest.includes("--test")))
    return at(given.flatMap((word) => (isGlob(word) || SCRIPT.test(word) ? [word] : fileFor(place, word))));
  if (!INTERPRETER.test(name)) return program.includes("/") ? at([program]) : [];
  const [inline, module] = [after("-c"), after("-m")];
  if (inline !== undefined) return name.endsWith("sh") ? startedIn(inline, place) : [];
  if (module !== undefined && name.startsWith("python"))
    return [...at(fileFor(place, module)), ...startedBy(rest.slice(rest.indexOf(module)), place)];
  const preloaded = rest.filter((word, index) => PRELOADS.test(rest[index - 1] ?? "") && has(place, word));
  const script = given.find((word) => !preloaded.includes(word) && (has(place, word) || SCRIPT.test(word)));
  return at([...preloaded, ...(script ? [script] : [])]);
}

function startedIn(command: string, from: Place): string[] {
  let place = from;
  return stepsOf(command).flatMap((words) => {
    if (words[0] !== "cd") return startedBy(words, place);
    place = { ...place, cwd: pathAt(place, words[1] ?? "~") };
    return [];
  });
}

/** The scripts and tests that a command names, as paths or globs from the folder in which it starts. Some may not exist. */
export const scriptsOf = (command: string, folder: string): string[] => startedIn(command, { folder, cwd: "." });

/** The same, and those behind `npm test`. */
export const allScriptsOf = (command: string, folder: string): string[] =>
  startedIn(command, { folder, cwd: ".", followed: new Set() });

/** Those of its first step, which no earlier step can have built. */
export const firstScriptsOf = (command: string, folder: string): string[] =>
  startedBy(stepsOf(command)[0] ?? [], { folder, cwd: "." });
