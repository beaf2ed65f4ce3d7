import { basename } from "node:path";

/** A program that takes code. */
interface Interpreter {
  name: RegExp;
  /** The flags that announce code. With none, every later argument is code. */
  flag?: RegExp;
  /** The options whose value is no code. */
  valued?: RegExp;
  /** What follows a script's path is for that script. */
  runsScripts?: boolean;
  /** Its first operand is a database, and with no other source it reads its code from standard input. */
  isClient?: boolean;
}

const SCRIPT = /\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|pl|rb|php|lua|R|scpt)$/;
const INTERPRETERS: readonly Interpreter[] = [
  {
    name: /^(?:(?:ba|da|z|k|c|tc|fi|a)?sh|su)$/,
    flag: /^(?:-\w*c\w*|--command)$/,
    valued: /^-\w*o$/,
    runsScripts: true,
  },
  {
    name: /^(?:python[\d.]*|node|deno|bun|perl|ruby|php|lua|osascript|Rscript)$/,
    flag: /^(?:-\w?[ceErp]|--eval|--print|eval)$/,
    valued: /^-[WX]$/,
    runsScripts: true,
  },
  { name: /^(?:[gmn]?awk|g?sed|jq)$/, flag: /^--expression$/, valued: /^(?:-[vF]|--arg(?:json)?)$/ },
  {
    name: /^(?:psql|mysql|mariadb|mongosh)$/,
    flag: /^(?:-\w*[ce]|--command|--execute|--eval)$/,
    valued: /^-v$/,
    isClient: true,
  },
  { name: /^(?:sqlite3?|duckdb)$/, isClient: true },
  { name: /^(?:ssh|cmd|powershell|pwsh|watch)$/ },
];

export interface Code {
  /** The places of the arguments that would be run. */
  places: number[];
  /** Standard input would be run. */
  isRead: boolean;
}

function codeAfter(index: number, texts: readonly string[], interpreter: Interpreter): Code {
  const { flag, valued, runsScripts, isClient = false } = interpreter;
  const later = [...texts.keys()].slice(index + 1);
  const isFed = isClient && !later.some((place) => /^-f$|stdin/i.test(texts[place] ?? ""));
  if (!flag) return { places: later, isRead: isFed };
  const places: number[] = [];
  let [isAnnounced, hasProgram] = [false, false];
  for (let place = index + 1; place < texts.length; place++) {
    const [text = "", before = ""] = [texts[place], texts[place - 1]];
    if (text === "-" || (text === "-s" && runsScripts && /sh$/.test(texts[index] ?? ""))) {
      if (runsScripts && !hasProgram) return { places, isRead: true };
    } else if (valued?.test(text)) place += text.startsWith("--arg") ? 2 : 1;
    else if (flag.test(text.split("=")[0] ?? "")) {
      places.push(place);
      isAnnounced = !text.includes("=");
    } else if (text.startsWith("-")) {
      if (!hasProgram) places.push(place);
    } else {
      if (isAnnounced || !hasProgram || (before === "-e" && !runsScripts)) places.push(place);
      hasProgram = true;
      const isScript = before === "-m" || (SCRIPT.test(text) && !/^--[^=]+$/.test(before));
      if (runsScripts && !isAnnounced && isScript) break;
      isAnnounced = false;
    }
  }
  return { places, isRead: isFed || (!isClient && !hasProgram) };
}

/** What of a command is run: its program, and whatever a common shell, interpreter or database client takes for code. */
export function codeIn(texts: readonly string[]): Code {
  const found = texts.flatMap((text, index) => {
    // In `sh -c code sh a b`, the second `sh` is only the name that the code knows itself by.
    if (/^(?:ba)?sh$/.test(text) && texts[index - 2] === "-c" && /sh$/.test(texts[index - 3] ?? "")) return [];
    const interpreter = INTERPRETERS.find(({ name }) => name.test(basename(text).replace(/\.exe$/, "")));
    return interpreter ? [codeAfter(index, texts, interpreter)] : [];
  });
  return { places: [0, ...found.flatMap(({ places }) => places)], isRead: found.some(({ isRead }) => isRead) };
}
