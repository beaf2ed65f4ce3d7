import type { Command } from "commander";
import { act, actOnStore, collect, collectNames } from "./act.js";

export function addReplaying(program: Command): void {
  const code = (): Promise<typeof import("./replaying.js")> => import("./replaying.js");
  const exporting = program
    .command("export <run>")
    .description("write a run to standard output as one masked file, for replay")
    .option("--hide <field>", "also mask this field's values, wherever they appear", collectNames)
    .option("--keep-personal", "leave phones, ids, cards and e-mail addresses as they are");
  actOnStore(exporting, async (runtime, config, [run = ""], options) =>
    (await code()).exportTo(runtime, config, run, options),
  );
  const replay = program
    .command("replay <loop> <file>")
    .description("run today's code against an exported run, with no model or effects, and name the first difference")
    .option("--rerun <step>", "run this step's body again too; * stands for anything", collect)
    .option("--keep <step>", "take this step's result from the record", collect)
    .addHelpText("after", "\nThe run's own flags are in the file. To change one of the loop's, give it last.")
    .allowUnknownOption()
    .allowExcessArguments();
  act(replay, async (config) => (await code()).replay(replay.args, replay.opts(), config));
  const fork = program
    .command("fork <run>")
    .description("go on from a step in a new run, with another --model, prompt or input; it is dry unless --live")
    .requiredOption("--at <step>", "the first step to do again, as show names it")
    .option("--lap <n>", "of this lap (default: the last that has the step)")
    .option("--instructions <file>", "in place of those of the agent at that step")
    .option("--input <file>", "in place of the run's input, as JSON or YAML")
    .option("--set <field=value>", "change a field of the run's input", collect)
    .option("--live", "let it make effects and ask people")
    .option("--id <id>", "its id; the same id goes on with the same fork (default: <run>~1, ~2, …)")
    .option("--loop <loop>", "the code to use (default: what the run was run with)")
    .allowUnknownOption()
    .allowExcessArguments();
  act(fork, async (config) => (await import("./fork.js")).fork(fork.args, fork.opts(), config));
}

export function addEvals(program: Command): void {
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
    .option("--hide <field>", "mask what this field holds too, such as customer", collectNames)
    .option("--unmasked-files", "include Word and PDF files, which cannot be masked");
  act(corrections, async (config) =>
    (await import("./corrections.js")).printCorrections(corrections.args[0] as string, corrections.opts(), config),
  );
}
