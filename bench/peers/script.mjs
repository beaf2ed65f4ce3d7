// The work that every contestant does: what the scripted model replies, what the tool returns, and the tally of both.
import { createHash } from "node:crypto";

export const RESULT_BYTES = 1024;

const LETTERS = Buffer.from("abcdefghijklmnopqrstuvwxyz      ");
const LABEL = /^Run (\d+), step (\d+)\./;

const label = (run, step) => `Run ${run}, step ${step}.`;

/** A label, and then random letters and spaces at 4.5 bits a byte, the same in every process. */
function resultOf(run, step) {
  const bytes = createHash("shake256", { outputLength: RESULT_BYTES }).update(label(run, step)).digest();
  for (let index = 0; index < bytes.length; index++) bytes[index] = LETTERS[bytes[index] % LETTERS.length];
  bytes.write(label(run, step));
  bytes.write(".", bytes.length - 1);
  return bytes.toString("latin1");
}

export class Script {
  instructions = "Fetch every page, one at a time.";
  tool = { name: "fetch_page", description: "Fetch one page." };
  tally = { modelCalls: 0, toolCalls: 0, resultsShown: 0, mostAtOnce: 0 };
  #results = [];
  #underWay = 0;

  /** Adds a run, and makes its tool's results beforehand so that they cost nothing while it is timed. */
  plan(steps) {
    const run = this.#results.length;
    this.#results.push(Array.from({ length: steps }, (_, index) => resultOf(run, index + 1)));
    return { id: `run-${run}`, goal: `${label(run, 0)} Begin.`, answer: `Run ${run} read ${steps} pages.` };
  }

  /**
   * The model. It keeps nothing, and reads only a prompt's length and last message, except at a run's last call, when it
   * reads every tool result. `resultIn` gives a message's text if it is a tool's result, and `goalIn` if it is the goal.
   */
  reply(messages, { resultIn, goalIn }) {
    const last = resultIn(messages.at(-1)) ?? goalIn(messages.at(-1));
    const found = LABEL.exec(last);
    if (!found) throw new Error(`The model was sent a message that is not in the script: ${last?.slice(0, 300)}`);
    const [run, step] = [Number(found[1]), Number(found[2])];
    const results = this.#results[run];
    if (messages.length < 2 * step + 1 || (step > 0 && last !== results[step - 1]))
      throw new Error(`At step ${step} the model was not shown the whole conversation.`);
    this.tally.modelCalls++;
    if (step === 0) this.tally.mostAtOnce = Math.max(this.tally.mostAtOnce, ++this.#underWay);
    const usage = { input: 40 + 280 * step, output: 20 };
    if (step < results.length) return { usage, call: { id: this.callId(run, step), input: { run, page: step + 1 } } };
    this.#underWay--;
    const shown = messages.map(resultIn).filter((text) => text !== undefined);
    this.tally.resultsShown += shown.filter((text, index) => text === results[index]).length;
    return { usage, text: `Run ${run} read ${shown.length} pages.` };
  }

  callId(run, step) {
    return `call_${run}_${step}`;
  }

  /** The tool. Contestants also pass an idempotency key, which only the trials use. */
  async execute({ run, page }) {
    this.tally.toolCalls++;
    return this.#results[run][page - 1];
  }
}
