import type { Plan } from "./advisers.js";

export const listSteps = ({ steps }: Plan): string => steps.map((step, index) => `${index + 1}. ${step}`).join("\n");

/** Where a plan-and-execute agent is in its plan. */
export class Itinerary {
  #plan: Plan = { steps: [], replanAfter: 0 };
  #done = 0;
  /** Each finished step with the agent's report, over every version of the plan. */
  readonly reports: string[] = [];

  /** Whether a step is under way, so that a reply without calls reports on it and is not the final answer. */
  get underWay(): boolean {
    return this.#done < this.#plan.steps.length;
  }

  /** What to tell the model now. */
  get instruction(): string {
    if (!this.underWay) return "The plan is carried out. Now give your final answer.";
    return `Do step ${this.#done + 1} now, and no later one: ${this.#plan.steps[this.#done]}\nWhen it is done, say in a sentence what came of it.`;
  }

  /** Gives what to tell the model. */
  adopt(plan: Plan): string {
    [this.#plan, this.#done] = [plan, 0];
    return plan.steps.length > 0 ? `The plan:\n${listSteps(plan)}\n\n${this.instruction}` : this.instruction;
  }

  /** Gives whether this is the point at which to plan again. */
  finishStep(report: string): boolean {
    this.reports.push(`${this.#plan.steps[this.#done++]} → ${report}`);
    return this.#done === this.#plan.replanAfter;
  }

  abandon(): void {
    this.#done = this.#plan.steps.length;
  }
}
