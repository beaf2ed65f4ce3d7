// Stands in for a coding agent's command line, so that the loop can be tried without a model. It knows one fix.
import { readFileSync, writeFileSync } from "node:fs";

const brief = readFileSync(0, "utf8");
if (brief.includes("a token lasts an hour")) {
  writeFileSync("src/token.js", readFileSync("src/token.js", "utf8").replace("= 1000;", "= 60 * 60 * 1000;"));
}
