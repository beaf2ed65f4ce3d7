import { tool } from "../../harness/tool.js";
import type { Confirmation, Effect, Lookup, Undo } from "../../harness/tool-contract.js";
import { isObject, type Json } from "../../journal/json.js";
import type { AnyTask } from "../../runtime/context.js";
import { isTask } from "../../runtime/ctx.js";
import { jsonSchemaOf } from "../../runtime/schema.js";
import { describedBy } from "../described.js";
import { condition, type Values } from "../expressions/expression.js";
import type { Scope } from "../expressions/names.js";
import { asText, template } from "../expressions/template.js";
import { given } from "../given.js";
import type { Library } from "../library.js";
import { say } from "../problems.js";
import type { Command, Confirm, Module, Request, Spec, Tool } from "../reading/format.js";
import { placeOf } from "../reading/walk.js";
import type { Action, Answer, Purpose } from "./action.js";
import { commandAction } from "./command.js";
import { guardsOf, retryOf } from "./guards.js";
import { methodOf, requestAction } from "./http.js";

type Written = Spec<typeof Tool>;
type Doing = Spec<typeof Request> | Spec<typeof Command> | Spec<typeof Module>;
type Result = (answer: Answer, values: Values) => Json;

const ANSWERED: Scope = { reply: undefined, status: { type: "integer" } };

/** A tool's function gets its input, and that of an undo gets `{ input, output, key }`, as in code. */
function actionOf(written: Doing, scope: Scope, { source, modules }: Library, purpose: Purpose): Action {
  if ("module" in written) {
    const run = modules.get(written);
    if (isTask(run))
      source.problems.add(placeOf(written), say("This must export a function.", "这里的模块应当导出一个函数。"));
    return async (values, call) => {
      const first = "output" in scope ? values : (values as { input: unknown }).input;
      return { status: 0, reply: (typeof run === "function" ? await run(first, call) : null) as Json };
    };
  }
  const twice = written.refused?.find((status) => written.accept?.includes(status));
  if (twice !== undefined)
    source.problems.add(
      placeOf(written, "refused"),
      say(`${twice} is in both accept and refused.`, `${twice} 不能同时写在 accept 和 refused 里。`),
    );
  const whole = { ...purpose, accept: [...purpose.accept, ...(written.accept ?? [])] };
  return "url" in written ? requestAction(written, scope, source, whole) : commandAction(written, scope, source, whole);
}

function resultOf(written: Doing, scope: Scope, { source }: Library): Result | undefined {
  const make = "result" in written && written.result && template(written.result, { ...scope, ...ANSWERED }, source);
  return make ? (answer, values) => make({ ...values, ...answer }) : undefined;
}

/** A search succeeds when it finds nothing, so only an address of the effect's own says anything by its status. */
const isOwnAddress = (written: Doing): boolean => "url" in written && /^[^?]*\{\{/.test(written.url.text);

/** An empty list, or a page to log in, comes with a 200 too. */
const isRecord = ({ status, reply }: Answer): boolean =>
  status < 300 && status !== 202 && (isObject(reply) || Array.isArray(reply)) && Object.keys(reply).length > 0;

function confirmationOf(
  written: Spec<typeof Confirm>,
  scope: Scope,
  library: Library,
  toolsResult?: Result,
): (values: Values, lookup: Lookup) => Promise<Confirmation<Json>> {
  const { source } = library;
  const isRequest = "url" in written;
  if (!isOwnAddress(written) && !written.happened) {
    const en = 'Say how its reply shows that the effect happened, as in "happened: reply.found".';
    source.problems.add(placeOf(written), say(en, "请写明怎样从回复判断操作已经发生，例如“happened: reply.found”。"));
  }
  const ask = actionOf(written, scope, library, { isEffect: false, accept: isRequest ? [404] : [] });
  const [happened, pending, failed] = [written.happened, written.pending, written.failed].map(
    (node) => node && condition(node, { ...scope, ...ANSWERED }, source),
  );
  const result = resultOf(written, scope, library) ?? toolsResult;
  return async (values, lookup) => {
    const answer = await ask(values, lookup);
    const facts = { ...values, ...answer };
    if (isRequest && answer.status === 404) return { status: "absent" };
    if (failed?.(facts)) return { status: "failed", message: `It was refused: ${asText(answer.reply).slice(0, 300)}` };
    if (pending?.(facts)) return { status: "pending" };
    if (happened && !happened(facts)) return { status: "absent" };
    if (!happened && !isRecord(answer)) return { status: "unknown" };
    return { status: "happened", output: result ? result(answer, values) : answer.reply };
  };
}

const purposeOf = (effect: Effect): Purpose => ({ isEffect: effect !== "read", accept: [] });

function undoOf(
  written: NonNullable<Written["undo"]>,
  toolsEffect: Effect,
  scope: Scope,
  library: Library,
): Undo<unknown, unknown> {
  if ("url" in written && !written.method && !written.body && !written.form) {
    const en = 'Give the undo its "method", such as DELETE or POST. A GET would most likely take nothing back.';
    library.source.problems.add(
      placeOf(written, "url"),
      say(en, "请给 undo 写上“method”，例如 DELETE 或 POST。GET 多半不会撤销任何东西。"),
    );
  }
  const run = actionOf(written, scope, library, purposeOf(written.effect ?? toolsEffect));
  const confirm = written.confirm && confirmationOf(written.confirm, scope, library);
  const result = resultOf(written, scope, library);
  return given({
    effect: written.effect as Undo<unknown, unknown>["effect"],
    timeout: written.timeout,
    retry: retryOf(written.retry),
    confirm,
    async run(done, call) {
      const answer = await run(done, call);
      if (answer.status === 202 && written.confirm?.pending) return call.pending();
      return result ? result(answer, done) : answer.reply;
    },
  });
}

/** Only a GET is known to change nothing. */
const effectOf = (written: Written): Effect =>
  written.effect ?? ("url" in written && /^(?:GET|HEAD)$/.test(methodOf(written)) ? "read" : "unrepeatable");

/** A task that a module exports has its own options. */
function asItIs(exported: AnyTask, written: Written, { source }: Library): AnyTask {
  for (const key of Object.keys(written).filter((each) => each !== "module" && each !== "export")) {
    const en = `The module exports a whole ${exported.kind}, so "${key}" belongs in its code.`;
    source.problems.add(placeOf(written, key), say(en, `模块导出的是完整的任务，所以“${key}”要写在它的代码里。`));
  }
  return exported;
}

/** Checks a tool's parts, and gives what defines it. */
export function toolOf(name: string, written: Written, library: Library): () => AnyTask {
  const { source } = library;
  const exported = library.modules.get(written);
  if (isTask(exported)) {
    const task = asItIs(exported, written, library);
    return () => task;
  }
  const { options, input } = describedBy(written, source);
  const effect = effectOf(written);
  const scope = { input, key: { type: "string" } };
  const act = actionOf(written, scope, library, purposeOf(effect));
  const result = resultOf(written, scope, library);
  const confirm = written.confirm && confirmationOf(written.confirm, scope, library, result);
  const undo =
    written.undo && undoOf(written.undo, effect, { ...scope, output: jsonSchemaOf(options.output) }, library);
  const preview = written.preview && template(written.preview, { input }, source);
  const guards = guardsOf(written, input, source) as object;
  return () =>
    tool(
      given({
        ...{ name, ...options, ...guards, effect, undo, pivot: written.pivot },
        confirm: confirm && ((input, lookup) => confirm({ input, key: lookup.key }, lookup)),
        preview: preview && ((input) => preview({ input })),
        async run(input, call) {
          const values = { input, key: call.key };
          const answer = await act(values, call);
          if (answer.status === 202 && written.confirm?.pending) return call.pending();
          return result ? result(answer, values) : answer.reply;
        },
      }),
    );
}
