interface Named {
  name: string;
}

const MOST = 1000;

/** The tools that each loop has called in this process. Code need not declare them, so an audit has no other list. */
export class ToolsSeen {
  readonly #byLoop = new Map<string, Map<string, Named | undefined>>();

  note(loop: string, tool: Named): void {
    if (!this.#byLoop.has(loop)) this.#byLoop.set(loop, new Map());
    const tools = this.#byLoop.get(loop) as Map<string, Named | undefined>;
    if (tools.get(tool.name) === tool || tools.size >= MOST) return;
    tools.set(tool.name, tools.has(tool.name) ? undefined : tool);
  }

  /** Nothing where the name has had more than one definition, as with a tool that each run makes for itself. */
  get(loop: string, name: string): Named | undefined {
    return this.#byLoop.get(loop)?.get(name);
  }
}
