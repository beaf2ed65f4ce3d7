import type { Values } from "../expressions/expression.js";
import type { Scope } from "../expressions/names.js";
import { asText, type Part, partsOf } from "../expressions/template.js";
import { say, type Words } from "../problems.js";
import type { Source } from "../reading/scalars.js";
import type { Scalar } from "../reading/tree.js";

/** Stands for data while the file's own part of a URL is looked at. */
const DATA = "\0";

function faultIn(outline: string): Words | undefined {
  if (/^(?:GET|POST|PUT|PATCH|DELETE) /i.test(outline))
    return say('The method goes on its own line: "method: POST".', "请求方法要单独写一行：“method: POST”。");
  const [server = ""] = /^(?:https?:\/\/[/\\]*)?[^/\\?#]*/i.exec(outline) ?? [];
  if (server.includes(DATA)) {
    const en = `Data cannot choose the server. Begin with https://host/ or \${NAME}/, and put {{ }} after that slash.`;
    return say(en, `服务器地址不能由数据决定。请以 https://主机/ 或 \${NAME}/ 开头，把 {{ }} 写在这个斜杠之后。`);
  }
  if (!/^https?:\/\//i.test(server) || !URL.canParse(server))
    return say("A url begins with https:// or http:// and a host.", "url 要以 https:// 或 http:// 加主机名开头。");
  if (!server.includes("@")) return undefined;
  return say(
    "A password goes in an Authorization header, not in the url.",
    "密码请放在 Authorization 请求头里，不要写进 url。",
  );
}

/** An empty or dotted segment would make it the address of something else. */
function checkSegments(parts: readonly Part[], filled: readonly string[]): void {
  const marked = filled.map((text, index) => (typeof parts[index] === "string" ? text : DATA + text)).join("");
  for (const segment of marked.split(/[?#]/)[0]?.split(/[/\\]/) ?? []) {
    const text = segment.replaceAll(DATA, "");
    if (segment.includes(DATA) && /^(?:\.|%2e){0,2}$/i.test(text))
      throw new Error(`"${text}" cannot be a part of a URL's path.`);
  }
}

/** A URL whose server the file fixes. Data goes in its path or its query, escaped, and stays within its segment. */
export function urlTemplate(node: Scalar, scope: Scope, source: Source): (values: Values) => URL {
  const before = source.problems.count;
  // An address that ends in a slash is as common as one that does not.
  const parts = partsOf(node, scope, source, "address").map((part, index) =>
    index === 0 && typeof part === "string" && /^\$\{[^}]*\}\//.test(node.text)
      ? part.replace(/^(\w+:\/\/[^?#]*?)\/\//, "$1/")
      : part,
  );
  const fault = faultIn(parts.map((part) => (typeof part === "string" ? part : DATA)).join(""));
  if (fault && source.problems.count === before) source.problems.add(node.at, fault);
  return (values) => {
    const filled = parts.map((part) =>
      typeof part === "string" ? part : encodeURIComponent(asText(part(values)).toWellFormed()),
    );
    checkSegments(parts, filled);
    return new URL(filled.join(""));
  };
}
