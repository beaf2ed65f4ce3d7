import { execFile } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { desk, inRepo } from "../../test/support/command.js";
import { modelServer } from "../../test/support/model-server.js";
import { filesIn, linksIn, nodesOf, read } from "../../test/support/pages.js";
import { scratch } from "../../test/support/rig.js";

const REQUEST = /\br[0-9a-f]{15}\b/g;
const PATIENT = { timeout: 30_000 };

/** What differs from one reader to the next is taken out: columns' widths, ports and requests' ids. */
const levelled = (text) =>
  text
    .replace(REQUEST, "REQUEST")
    .replace(/127\.0\.0\.1:\d+/g, "HOST")
    .split("\n")
    .map((line) => line.trim().replace(/ +/g, " "))
    .filter(Boolean);

/** `…` stands for any part of a line, and alone for any lines. */
function expectShown(printed, shown) {
  const pattern = levelled(shown).map((line) =>
    line === "…" ? "(.*\n)*" : `${line.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/ ?… ?/g, ".*")}\n`,
  );
  expect(`${levelled(printed).join("\n")}\n`).toMatch(new RegExp(`^${pattern.join("")}$`));
}

/** Stands in for the reader's own model: it looks the order up, and refunds what was paid. */
function refundWhatWasPaid({ messages }) {
  const last = messages.at(-1);
  if (last.role === "tool") return { text: JSON.stringify({ cents: JSON.parse(last.content).paid }) };
  return { calls: [{ name: "find_order", input: { order: /A\d/.exec(JSON.stringify(last.content))[0] } }] };
}

/** Does through the API what the page has the reader do in the console, and gives what `serve` printed. */
async function useConsole({ cwd, start }, args) {
  const { child, output, ended } = start([...args, "--port", "0"]);
  await expect.poll(() => output.stdout, PATIENT).toMatch(/#token=\S+\n/);
  const [, url, token] = /(http:\S+)#token=(\S+)/.exec(output.stdout);
  const api = async (path, body) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${url}api/${path}`, { method: body ? "POST" : "GET", headers, body });
    expect(response.ok).toBe(true);
    return response.text();
  };
  await expect.poll(() => api("alerts"), PATIENT).toContain("needs no second round");
  await api("loops/claims/files?name=last-claim.jsonl", readFileSync(join(cwd, "last-claim.jsonl")));
  await expect.poll(() => api("requests"), PATIENT).toContain("claims/C7");
  await api(`requests/${(await api("requests")).match(REQUEST)[0]}/approve`, "{}");
  await expect.poll(() => readFileSync(join(cwd, "payments.txt"), "utf8"), PATIENT).toMatch(/A4 1200\nA5 64000\n$/);
  child.kill("SIGINT");
  expect((await ended).code).toBe(0);
  return output.stdout;
}

test.each(["docs/tutorial.md", "docs/tutorial.zh-CN.md"])("%s can be followed in an empty folder", async (page) => {
  const [folder, bin, server] = [desk(), scratch(), await modelServer(refundWhatWasPaid)];
  const command = `#!/usr/bin/env node\nimport(${JSON.stringify(inRepo("dist/cli/main.js"))});\n`;
  writeFileSync(join(bin, "loopwright"), command, { mode: 0o755 });
  symlinkSync(process.execPath, join(bin, "node"));
  const env = { LANG: "en_US.UTF-8", PATH: [bin, process.env.PATH].join(delimiter) };
  const saved = [];
  let [file, printed, request] = ["", "", ""];

  for (const node of nodesOf(page)) {
    file = linksIn(page, [node]).find(({ path }) => dirname(path) === "examples/tutorial")?.path ?? file;
    if (node.type !== "code") continue;
    if (node.lang === "text") expectShown(printed, node.value);
    else if (node.lang !== "sh") {
      expect(`${node.value}\n`).toBe(read(file));
      folder.write(basename(file), node.value.replace("http://127.0.0.1:8080/v1", server.url));
      saved.push(file);
    } else if (node.value.startsWith("loopwright serve")) {
      printed = await useConsole(folder, node.value.split(" ").slice(1));
    } else {
      const script = node.value.replace(REQUEST, request);
      printed = (await promisify(execFile)("sh", ["-ec", script], { cwd: folder.cwd, env })).stdout;
      request = printed.match(REQUEST)?.[0] ?? request;
    }
  }

  expect(saved.sort()).toEqual(filesIn("examples/tutorial", /(?<!\.test\.ts)$/).sort());
  // The last commands used the reader's own model, for two turns on each claim.
  expect([server.requests.length, printed]).toEqual([6, expect.stringContaining('{"refunded":4000}')]);
});
