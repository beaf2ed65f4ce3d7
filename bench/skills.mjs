// What skills add to an agent's turn and to its journal. Run `npm run build` first.
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agent, open, tool } from "../dist/index.js";
import { skills } from "../dist/skills.js";
import { scriptedModel } from "../dist/testing.js";

const [RUNS, TURNS] = [500, 4];
const look = tool({ name: "look", effect: "read", run: () => "Seen." });
const reply = ({ prompt }) =>
  prompt.filter(({ role }) => role === "tool").length < TURNS - 1
    ? { calls: [{ name: "look", input: { at: prompt.length } }], usage: null }
    : { text: "Done.", usage: null };

async function measure(count) {
  const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
  for (let index = 0; index < count; index++) {
    const path = join(folder, "skills", `s${index}`);
    mkdirSync(path, { recursive: true });
    const body = "One more rule here. ".repeat(1000);
    writeFileSync(join(path, "SKILL.md"), `---\nname: s${index}\ndescription: Skill ${index}.\n---\n${body}`);
  }
  const given = count > 0 ? skills(join(folder, "skills"), { use: ["s0"] }) : undefined;
  const clerk = agent({
    name: "a",
    model: scriptedModel(Array(RUNS * TURNS).fill(reply)),
    tools: [look],
    skills: given,
  });
  const runtime = await open({ store: join(folder, "store") });
  const before = process.cpuUsage();
  await Promise.all(Array.from({ length: RUNS }, () => runtime.run(clerk, "Go.")));
  const { user, system } = process.cpuUsage(before);
  await runtime.close();
  const { size } = statSync(join(folder, "store/journal.db"));
  rmSync(folder, { recursive: true });
  const cpuMsPerTurn = Number(((user + system) / 1000 / RUNS / TURNS).toFixed(2));
  return { skills: count, cpuMsPerTurn, bytesPerRun: Math.round(size / RUNS) };
}

await measure(1);
for (const count of [0, 1, 20, 100]) console.log(JSON.stringify(await measure(count)));
