import { MIN_SEARCHED } from "../journal/secrets.js";
import { type Problems, say } from "./problems.js";
import type { Scalar } from "./reading/tree.js";

/** Where a value goes: out with a request or a command, or into what is recorded and shown to models. */
export type Use = "credential" | "address" | "recorded";

const REFERENCE = /\$\$\{|\$\{(?!\{)([^}]*)\}/g;
const SECRET_NAME =
  /(?:^|[_-])(?:(?:API|APP|ACCESS|PRIVATE)?KEY|(?<=[_-])PWD|PASS(?:WD|PHRASE)?|AUTH(?:ORIZATION)?|COOKIE|CREDENTIALS?|WEBHOOK|DSN|SIG(?:NATURE)?)(?:[_-]|$)|(?:TOKEN|SECRET|PASSWORD)(?!S)/i;
/** Blanking a shorter value would mangle innocent words. */
const LEAST_BLANKED = 4;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

/** A variable in a field such as `Authorization` is a secret, whatever it is called. */
export const useUnder = (field: string, use: Use = "address"): Use =>
  use === "address" && isSecretName(field) ? "credential" : use;

const formsOf = (value: string): string[] => [
  value,
  JSON.stringify(value).slice(1, -1),
  encodeURIComponent(value),
  new URLSearchParams({ "": value }).toString().slice(1),
];

/** Fills in `${NAME}` in the file's own text, and knows which of the values must not be seen. */
export class Variables {
  readonly #problems: Problems;
  readonly #sketch: boolean;
  readonly #unset = new Set<string>();
  readonly #secrets = new Map<string, string>();
  readonly #pasted = new Set<string>();
  readonly #addresses = new Map<string, string>();

  /** With `sketch`, the file will only be drawn, so its addresses and keys may be unset. */
  constructor(problems: Problems, sketch: boolean) {
    this.#problems = problems;
    this.#sketch = sketch;
  }

  /** The variables that the journal should search for. */
  get secretNames(): string[] {
    return [...this.#secrets].flatMap(([name, value]) => (value.length >= MIN_SEARCHED ? [name] : []));
  }

  fill(text: string, within: Scalar, use: Use): string {
    if (use === "credential" && !text.includes("${")) this.hide(text.replace(/^(?:Bearer|Basic) +/i, ""));
    return text.replace(REFERENCE, (whole, inner: string | undefined, index: number) => {
      if (inner === undefined) return "${";
      const [, parameter = ""] = /[?&]([\w-]+)=$/.exec(text.slice(0, index).slice(-64)) ?? [];
      return this.#valueOf(whole, inner, within, useUnder(parameter, use)) ?? whole;
    });
  }

  /** Keeps a key that was typed into the file itself out of errors. */
  hide(text: string): void {
    if (text.length >= MIN_SEARCHED) this.#pasted.add(text);
  }

  #valueOf(whole: string, inner: string, within: Scalar, use: Use): string | undefined {
    const at = within.at + Math.max(0, this.#problems.text.slice(within.at, within.end).indexOf(whole));
    const complain = (en: string, zh: string): undefined => this.#problems.add(at, say(en, zh));
    const [, name, fallback] = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s.exec(inner.trim()) ?? [];
    if (!name) {
      return complain(
        `This is not \${NAME} or \${NAME:-default}. Data goes in double braces, as in {{ input.id }}; for the signs themselves write $\${.`,
        `这里应写成 \${NAME} 或 \${NAME:-默认值}。引用数据要用双花括号，如 {{ input.id }}；要写出符号本身，请用 $\${。`,
      );
    }
    const value = process.env[name]?.replace(/[\r\n]+$/, "");
    const isSecret = use === "credential" || isSecretName(name) || /:\/\/[^/\s]*:[^/\s]*@/.test(value ?? "");
    if (use === "recorded" && (isSecret || this.#secrets.has(name))) {
      return complain(
        `${name} looks like a secret, and from here it would reach the journal or a model. Use it in a tool's url, headers, body or env.`,
        `${name} 像是密钥，写在这里会进入日志或发给模型。请只在工具的 url、headers、body 或 env 里使用。`,
      );
    }
    if (value && use !== "recorded") (isSecret ? this.#secrets : this.#addresses).set(name, value);
    if (value || fallback !== undefined) return value || fallback;
    const standIn = use === "recorded" ? undefined : within.text.startsWith(whole) ? "http://unset.invalid" : "1";
    if (standIn && (this.#sketch || this.#unset.has(name))) return standIn;
    this.#unset.add(name);
    return complain(
      `The variable ${name} is not set. Put ${name}=… in the file .env, or give a default: \${${name}:-…}.`,
      `环境变量 ${name} 没有设置。请在 .env 文件里写上 ${name}=…，或者给出默认值：\${${name}:-…}。`,
    );
  }

  /** Text from outside, without the secrets that it may repeat. An error loses the addresses too. */
  blank(text: string, from: "reply" | "error"): string {
    const secrets = [...this.#secrets].filter(([, value]) => value.length >= LEAST_BLANKED);
    const bare = secrets.map(([name, value]): [string, string] => [name, value.replace(/^(?:Bearer|Basic) +/i, "")]);
    const addresses = [...this.#addresses].filter(([, value]) => from === "error" && value.length >= MIN_SEARCHED);
    const pasted = from === "error" ? [...this.#pasted].map((value): [string, string] => ["…", value]) : [];
    return [...bare, ...addresses, ...pasted]
      .sort(([, a], [, b]) => b.length - a.length)
      .reduce((rest, [name, value]) => {
        // A short one, such as "test", is taken out of a reply only where it is a whole value.
        if (from === "reply" && value.length < MIN_SEARCHED) return rest === value ? `\${${name}}` : rest;
        return formsOf(value).reduce((left, form) => left.replaceAll(form, () => `\${${name}}`), rest);
      }, text);
  }
}
