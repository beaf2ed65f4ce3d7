import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ABSENT_MODEL } from "../harness/absent-model.js";
import type { LanguageModel, Model } from "../harness/model.js";
import { messageOf } from "../journal/errors.js";
import { agent } from "../loop/agent.js";
import type { Review } from "../loop/roles.js";
import { escalate, pass, revise, type Verdict } from "../loop/verdict.js";
import type { AnyTask } from "../runtime/context.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import { describedBy } from "./described.js";
import { condition, type Values } from "./expressions/expression.js";
import type { Scope } from "./expressions/names.js";
import { textTemplate } from "./expressions/template.js";
import { given } from "./given.js";
import type { Library, Role } from "./library.js";
import { say } from "./problems.js";
import type { Agent, Rule, Spec } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import type { Scalar } from "./reading/tree.js";
import { placeOf } from "./reading/walk.js";

type Written = Spec<typeof Agent>;

/** A check in CEL, with what is said when it is false. Its name is its expression. */
export function verdictOf(
  written: Scalar | Spec<typeof Rule>,
  scope: Scope,
  source: Source,
): (values: Values) => Verdict {
  const rule: Spec<typeof Rule> = "kind" in written ? { check: written } : written;
  if (rule.fix && rule.escalate)
    source.problems.add(
      placeOf(rule, "escalate"),
      say("Give fix or escalate, not both.", "fix 和 escalate 只能写一个。"),
    );
  const holds = condition(rule.check, scope, source);
  const said = rule.fix ?? rule.escalate;
  const words = said && textTemplate(said, scope, source);
  const judge = (values: Values): Verdict => {
    if (holds(values)) return pass();
    return (rule.escalate ? escalate : revise)(words?.(values).trim() || `Make this true: ${holds.text}`);
  };
  return Object.defineProperty(judge, "name", { value: holds.text });
}

/** The maker hears of every rule that it broke, unless one of them calls for a person. */
function checkOf(
  rules: NonNullable<Written["check"]>,
  scope: Scope,
  source: Source,
): (review: Review<unknown, unknown>) => Verdict {
  const judges = rules.map((rule) => verdictOf(rule, scope, source));
  return (review) => {
    const verdicts = judges.map((judge) => judge(review));
    const findings = verdicts.flatMap((each) => (each.verdict === "revise" ? each.findings : []));
    return verdicts.find(({ verdict }) => verdict === "escalate") ?? (findings.length > 0 ? revise(findings) : pass());
  };
}

function modelOf(name: string, written: Written, role: Role, library: Library): Model | LanguageModel {
  const { setting, source } = library;
  const named = written.model ?? library.model;
  if (named === undefined) {
    const chosen = (role === "checker" && setting.checkerModel) || setting.model;
    if (chosen) return chosen;
    const how = "--model deepseek:deepseek-chat";
    const en = `The agent "${name}" needs a model. Add one to the command, as in ${how}, or "model: provider:id" to the file.`;
    source.problems.add(
      placeOf(written),
      say(en, `智能体“${name}”需要模型。请在命令里加上，例如 ${how}，或者在文件里写“model: 提供方:型号”。`),
    );
    return ABSENT_MODEL;
  }
  const { name: spec, url, key, ...rest } = typeof named === "string" ? { name: named } : named;
  const before = source.problems.count;
  const address = {
    url: url && source.variables.fill(url.text, url, "address"),
    key: key && source.variables.fill(key.text, key, "credential"),
  };
  try {
    if (source.problems.count === before) return setting.modelNamed(spec, given({ ...rest, ...address }));
  } catch (error) {
    const at = written.model ? placeOf(written, "model") : library.modelAt;
    source.problems.add(at, source.variables.blank(messageOf(error), "error"));
  }
  return ABSENT_MODEL;
}

/** `hasAll` gives it every tool and server of the file, which is about this agent alone. */
export function agentOf(name: string, written: Written, role: Role, library: Library, hasAll = false): () => AnyTask {
  const { source } = library;
  const { options, input } = describedBy(written, source);
  const { instructions, plan, context, reflect, check } = written;
  const folders = written.skills?.map((folder) => resolve(source.folder, folder));
  for (const folder of folders?.filter((each) => !existsSync(each)) ?? [])
    source.problems.add(
      placeOf(written, "skills"),
      say(`There is no folder ${folder}.`, `没有 ${folder} 这个文件夹。`),
    );
  const parts = given({
    ...{ name, instructions, plan, context },
    model: modelOf(name, written, role, library),
    tools: library.equipment(hasAll ? undefined : (written.tools ?? []), role),
    skills: folders && library.skills(folders),
    reflect: reflect === undefined ? undefined : { instructions: reflect },
    check: check && checkOf(check, { input, work: jsonSchemaOf(options.output) }, source),
  });
  return () => agent({ ...options, ...parts });
}
