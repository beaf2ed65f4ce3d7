import type { Command } from "commander";
import type { Config } from "./config.js";

type Act = (command: Command, action: (config: Config) => Promise<number>) => void;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addEvals(program: Command, act: Act): void {
  const evaluate = program
    .command("eval <loop> <cases>")
    .description("try a loop on a JSON Lines set, with no real effects, and report how often it passes")
    .option("--trials <k>", "for each case (default: 3)")
    .option("--scorers <file>", "a .ts or .js file whose default export is a scorer, or several by name")
    .option("--judge <criteria>", "what a model must find true of every trial")
    .option("--judge-model <provider:id>", "the model that judges (default: the checker's)")
    .option(
      "--against <flag=value>",
      "compare with these settings, such as model=ollama:qwen3 or loop=old.yaml",
      collect,
    )
    .option("--baseline <file>", "fail if it has got worse than this")
    .option("--save <file>", "write a baseline, unless the eval fails")
    .option("--min-pass <share>", "fail below this pass rate, such as 0.9 or 90%")
    .option("--max-usd <dollars>", "the most that the whole eval may spend")
    .option("--timeout <duration>", "for one trial (default: 10m)")
    .addHelpText(
      "after",
      "\nThe loop's own flags go last. It exits with 0 if it passes, 1 if it fails, 2 for a case that cannot be used,\nand 4 if a trial could not be scored, as in a model outage.",
    )
    .allowUnknownOption()
    .allowExcessArguments();
  act(evaluate, async (config) => (await import("./eval.js")).evalCommand(evaluate.args, evaluate.opts(), config));
  const corrections = program
    .command("corrections <loop>")
    .description("print the runs that people corrected, masked, as a set for eval")
    .option("--since <duration>", "only runs begun within this time, such as 30d")
    .option("--hide <field>", "mask what this field holds too, such as customer", collect)
    .option("--unmasked-files", "include Word and PDF files, which cannot be masked");
  act(corrections, async (config) =>
    (await import("./corrections.js")).printCorrections(corrections.args[0] as string, corrections.opts(), config),
  );
}
