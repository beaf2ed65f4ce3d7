import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadYaml } from "loopwright/yaml";
import { vi } from "vitest";
import { sendJson, serve } from "../support/http.js";
import { rig, scratch } from "../support/rig.js";

/** Takes off the indentation that a text has in a test, and lets `$[NAME]` stand for a variable. */
export function typed(text) {
  if (typeof text !== "string") return text;
  const [, margin = ""] = /^\n( *)/.exec(text) ?? [];
  return text
    .replace(/^\n/, "")
    .replace(new RegExp(`^${margin}`, "gm"), "")
    .replace(/\$\[(.*?)\]/g, (_, inner) => `\${${inner}}`);
}

export function load(text, { files = {}, ...options } = {}) {
  const folder = scratch();
  for (const [name, content] of Object.entries({ ...files, "flow.yaml": typed(text) }))
    writeFileSync(join(folder, name), content);
  return loadYaml(join(folder, "flow.yaml"), options);
}

/** Each problem of a file as `line:column: cause`. */
export async function problems(text, options = {}) {
  const error = await load(text, options).then(
    () => undefined,
    (thrown) => thrown,
  );
  if (error && error.code !== "INVALID_YAML") throw error;
  return [...(error?.message ?? "").matchAll(/^\S*flow\.yaml:(\d+:\d+: .*)$/gm)].map(([, line]) => line);
}

/** Loads a file and runs its main task in a store of its own. */
export async function run(text, input = {}, { settings = {}, ...options } = {}) {
  const recipe = await load(text, options);
  const task = recipe.task(settings);
  const runtime = await rig({ secrets: recipe.secrets }).deploy([task]);
  const outcome = await runtime.run(task, input, { id: "run" });
  const answered = async (how, ...more) => {
    const [request] = await runtime.requests();
    await runtime[how](request.id, ...more);
    return runtime.run(task, input, { id: "run" });
  };
  return { outcome, runtime, task, answered };
}

/** What a value comes to, for an input. */
export async function worked(value, input = {}) {
  const { outcome } = await run(`nodes:\n  only:\n    value: ${value}\n`, input);
  return outcome.status === "done" ? outcome.output : outcome.detail;
}

/** A server at $[API] that gives these replies in turn, and then the last again. */
export async function api(...replies) {
  const seen = [];
  const url = await serve((request, body, response) => {
    seen.push({ method: request.method, url: request.url, headers: request.headers, body });
    const reply = replies[Math.min(seen.length, replies.length) - 1] ?? [200, {}];
    return typeof reply === "function" ? reply(request, response) : sendJson(response, ...reply);
  });
  vi.stubEnv("API", url);
  return { seen, url };
}

export const one = (...lines) => `tools:\n  it:\n${lines.map((line) => `    ${line}\n`).join("")}`;
export const drop = (request) => request.socket.destroy();
