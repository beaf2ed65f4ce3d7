import { messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";

/** What runs on any machine leave for a recipe's report to write out, on the machine that has its folder. */
export class Tray<Value> {
  readonly #runtime: Runtime;
  readonly #prefix: string;

  constructor(runtime: Runtime, name: string) {
    this.#runtime = runtime;
    this.#prefix = `${name}/`;
  }

  /** Takes the place of what was left under this key before. It may be repeated. */
  async leave(name: string, value: Value): Promise<void> {
    const [{ shared }, key] = [this.#runtime, this.#prefix + name];
    while (!(await shared.commit([{ key, value, version: (await shared.get(key)).version }])));
  }

  /** Gives each value to `write`, which may be repeated after a crash. One that fails stays, and its error is given. */
  async clear(write: (value: Value) => Promise<unknown>): Promise<string[]> {
    const errors: string[] = [];
    for (const { key, value, version } of await this.#runtime.shared.list<Value>(this.#prefix)) {
      try {
        await write(value);
        await this.#runtime.shared.commit([{ key, value: undefined, version }]);
      } catch (error) {
        errors.push(`${key.slice(this.#prefix.length)} cannot be written: ${messageOf(error)}`);
      }
    }
    return errors;
  }
}
