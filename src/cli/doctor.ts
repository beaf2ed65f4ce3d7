import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ABSENT_MODEL } from "../harness/absent-model.js";
import { type Diagnosis, SUPPLIES, type Supply, suppliesDefinedBy } from "../harness/equipment.js";
import { chainOf, type Model } from "../harness/model.js";
import { isPostgres, shownStore } from "../journal/address.js";
import { codeOf, messageOf } from "../journal/errors.js";
import { bucketSettings } from "../journal/s3/settings.js";
import type { Checkup } from "../runtime/checkup.js";
import type { AnyTask } from "../runtime/context.js";
import { skills } from "../skills.js";
import { checkMachines, sourcesOf } from "../sources/setup.js";
import { findSandbox } from "../workspace.js";
import type { Config } from "./config.js";
import { chatsOf, isYaml, loadLoop, prepare } from "./load.js";
import { checkNames } from "./names.js";
import { probeModel } from "./probe.js";
import { projectSkillFolders, type SkillFlags } from "./skills.js";
import { configuredSources } from "./sources.js";
import { isMissing, openFor } from "./store.js";
import { oneLine, print, printJson } from "./terminal.js";
import { EXIT } from "./usage.js";

const LOW_DISK_BYTES = 200 * 2 ** 20;
const LISTED_RUNS = 20;

function checkDisk(store: string): Diagnosis {
  let folder = resolve(store);
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    return {
      check: "disk",
      status: "fault",
      detail: `${folder} cannot be written.`,
      mend: "Change its permissions, or give another --store.",
    };
  }
  const { bavail, bsize } = statfsSync(folder);
  const detail = `${Math.floor((bavail * bsize) / 2 ** 20)} MB are free at ${folder}.`;
  if (bavail * bsize >= LOW_DISK_BYTES) return { check: "disk", status: "ok", detail };
  return { check: "disk", status: "warning", detail, mend: "Free some space: every run waits while the disk is full." };
}

function checkSharedKey(): Diagnosis {
  const check = "secret key";
  if (process.env.LOOPWRIGHT_SECRET_KEY) return { check, status: "ok", detail: "LOOPWRIGHT_SECRET_KEY is set." };
  return {
    check,
    status: "warning",
    detail: "LOOPWRIGHT_SECRET_KEY is not set, so input or output with a secret in it will be refused.",
    mend: "Give every process on this store the same value, such as one from: openssl rand -hex 32",
  };
}

/** The store's own check does not reach the bucket of a store that is not made yet. */
async function checkBucket({ store, policy: { blobs } }: Config): Promise<Diagnosis[]> {
  if (blobs === undefined) return [];
  const check = "blobs";
  if (!isPostgres(store)) return [{ check, status: "fault", detail: "--blobs goes only with a postgres:// store." }];
  try {
    const bucket = new (await import("../journal/s3/bucket.js")).Bucket(bucketSettings(blobs), 0);
    await bucket.tryOut();
    return [{ check, status: "ok", detail: `${bucket.place} takes objects, gives them back and deletes them.` }];
  } catch (error) {
    return [{ check, status: "fault", detail: messageOf(error) }];
  }
}

/** Most loops run no command, so having no sandbox is told but does not count against `--strict`. */
function checkSandbox(): Diagnosis {
  const found = findSandbox();
  if (found.kind !== "none")
    return { check: "sandbox", status: "ok", detail: "bubblewrap works, and confines commands." };
  return {
    check: "sandbox",
    status: "ok",
    detail: `None works here: ${found.why}. A command that a model chooses will wait for approval.`,
    mend: "If a loop runs commands, install bubblewrap or give it a sandbox wrapper.",
  };
}

function replayFindings({ replayed, changed, unknown }: Checkup, hasCode: boolean): Diagnosis[] {
  const mend = `Restore the step${hasCode ? ", guard the change with ctx.patched()," : ""} or let the run finish before you deploy.`;
  const findings: Diagnosis[] = changed
    .slice(0, LISTED_RUNS)
    .map(({ run, detail }) => ({ check: `replay ${run}`, status: "fault", detail: `It ${detail}.`, mend }));
  const detail = `${replayed - changed.length} of ${replayed} unfinished runs fit this code.`;
  if (replayed > 0) findings.push({ check: "replay", status: changed.length > 0 ? "fault" : "ok", detail });
  for (const [task, runs] of Object.entries(unknown)) {
    const advice =
      "Name its loop, as in: loopwright doctor my-loop.ts. If it was renamed, these runs still need the old name.";
    findings.push({
      check: `replay ${task}`,
      status: "warning",
      detail: `${runs} unfinished runs were not replayed, since their code was not given.`,
      mend: advice,
    });
  }
  return findings;
}

async function checkMissing(store: string): Promise<Diagnosis> {
  const [check, none] = ["store", `There is none at ${shownStore(store)} yet.`];
  if (!isPostgres(store) || (await (await import("../journal/postgres/store.js")).mayCreate(store)))
    return { check, status: "ok", detail: `${none} The first run makes it.` };
  const mend = "Make the user the database's owner, or grant it CREATE on the database.";
  return { check, status: "fault", detail: `${none} This user may not make one.`, mend };
}

async function checkStore(config: Config, tasks: readonly AnyTask[], hasCode: boolean): Promise<Diagnosis[]> {
  const store = shownStore(config.store);
  const restore = "Stop every process that uses it, and restore it from a backup.";
  try {
    if (await isMissing(config.store)) return [await checkMissing(config.store)];
    const runtime = await openFor(config, tasks);
    const checkup = await runtime.check().finally(() => runtime.close());
    if (checkup.damage.length > 0)
      return [{ check: "store", status: "fault", detail: checkup.damage.join(" "), mend: restore }];
    return [{ check: "store", status: "ok", detail: `${store} is sound.` }, ...replayFindings(checkup, hasCode)];
  } catch (error) {
    return [
      {
        check: "store",
        status: "fault",
        detail: messageOf(error),
        mend: codeOf(error)?.startsWith("SQLITE_") ? restore : undefined,
      },
    ];
  }
}

/** Sets a loop up as `run` would, with those of the flags that it takes, and an agent as `chat` would too. */
async function tasksOf(loop: string, flags: SkillFlags, config: Config): Promise<AnyTask[]> {
  const recipe = await loadLoop(loop, config);
  const own = Object.entries(flags).filter(([name]) => recipe.options?.[name]);
  checkMachines(recipe, config.store);
  const prepared = await prepare(recipe, Object.fromEntries(own.map(([name, value]) => [name, String(value)])), config);
  sourcesOf(prepared, configuredSources(recipe.name, config));
  return [prepared.task, ...chatsOf(prepared)];
}

/** The skills that the flags name, or with no loop and no flag the project's. */
function looseSkills(loops: readonly string[], { skill, trustSkill }: SkillFlags, config: Config): readonly Supply[] {
  if (skill !== undefined) return skills(skill, { trust: trustSkill, use: "all" })[SUPPLIES];
  return loops.length === 0 ? skills(projectSkillFolders(config), { trust: trustSkill })[SUPPLIES] : [];
}

/** Checks the store, the sandbox, the models, skills, servers and unfinished runs, and says how to mend each fault. It changes nothing. */
export async function doctor(loops: readonly string[], flags: SkillFlags, config: Config): Promise<number> {
  const findings: Diagnosis[] = [];
  const tell = (...more: Diagnosis[]): void => {
    for (const finding of more) {
      findings.push(finding);
      const { check, status, detail, mend } = finding;
      if (config.json) printJson(finding);
      else if (status !== "ok" || !config.quiet)
        print(
          `${status.padEnd(8)}${oneLine(`${check}: ${detail}`)}${mend ? `\n${" ".repeat(8)}${oneLine(mend)}` : ""}`,
        );
    }
  };
  const tasks: AnyTask[] = [];
  const supplies = await suppliesDefinedBy(async () => {
    for (const loop of loops) {
      try {
        tasks.push(...(await tasksOf(loop, flags, config)));
        tell({ check: `loop ${loop}`, status: "ok", detail: "It loads." });
      } catch (error) {
        // A YAML file's problems come one to a line, and several come under a heading.
        const lines = isYaml(loop) ? messageOf(error).split("\n") : [messageOf(error)];
        for (const detail of lines.slice(lines.length > 1 ? 1 : 0))
          tell({ check: `loop ${loop}`, status: "fault", detail });
      }
    }
  });
  const isNew = (finding: Diagnosis): boolean => !findings.some((told) => isDeepStrictEqual(told, finding));
  for (const supply of [...supplies, ...looseSkills(loops, flags, config)])
    tell(...(await supply.examine()).filter(isNew));
  tell(isPostgres(config.store) ? checkSharedKey() : checkDisk(config.store));
  tell(checkSandbox(), ...(await checkBucket(config)), ...(await checkStore(config, tasks, !loops.every(isYaml))));
  const named = [config.model, config.checkerModel, ...tasks.flatMap((task) => (task.models ?? []) as Model[])];
  const models = new Map(
    named
      .flatMap((model) => (model && model.provider !== ABSENT_MODEL.provider ? chainOf(model) : []))
      .map((model) => [`${model.endpoint} ${model.name}`, model]),
  );
  tell(...checkNames(config, tasks, [...models.values()]));
  if (models.size === 0)
    tell({ check: "model", status: "ok", detail: "None is named, so none was called. Check one with --model." });
  for (const model of models.values()) tell(...(await probeModel(model)));
  if (findings.some(({ status }) => status === "fault")) return EXIT.failed;
  return config.strict && findings.some(({ status }) => status === "warning") ? EXIT.notDone : EXIT.ok;
}
