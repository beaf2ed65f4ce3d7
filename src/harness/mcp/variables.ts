import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { mapStrings } from "../../journal/json.js";
import { MIN_SEARCHED } from "../../journal/secrets.js";
import type { Address } from "./settings.js";

const REFERENCE = /\$\{([^}]*)\}/g;
const SECRET_NAME = /key|token|secret|passw|auth|cookie/i;
/** Blanking a setting such as "production" or "us-east-1" would spoil every text that has it. */
const SETTING_NAME = /(^|[_-])(ENV|MODE|TYPE|LEVEL|REGION|LANG|TZ|HOST|NAME|USER|USERNAME|OWNER|ORG|PROJECT|PROFILE)$/i;

/** An address with its variables filled in, and the secrets in it, in each form in which a server may repeat them. */
export function withVariables(written: Address): { address: Address; secrets: string[] } {
  const values: string[] = [];
  const fill = (whole: string, inner: string): string => {
    const [, name, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/s.exec(inner) ?? [];
    if (!name) throw new Error(`${whole} is not understood. Write \${NAME} or \${NAME:-default}.`);
    const value = process.env[name];
    if (value && !SETTING_NAME.test(name)) values.push(value);
    if (!value && fallback === undefined) throw new Error(`The variable ${name} is not set.`);
    return value || (fallback as string);
  };
  const address = mapStrings(written, (text, field = "") => {
    const filled = text.replace(REFERENCE, fill);
    if (SECRET_NAME.test(field) && !SETTING_NAME.test(field))
      values.push(filled.replace(/^(Bearer|Basic|Token) +/i, ""));
    return filled;
  }) as Address;
  // Blanking a folder such as ${HOME} would make every path in a result useless.
  const secrets = values.filter((value) => value.length >= MIN_SEARCHED && !(isAbsolute(value) && existsSync(value)));
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  return { address, secrets: [...new Set(forms)].sort((a, b) => b.length - a.length) };
}
