/** Top to bottom. A layer may import the layers after it, never those before it. */
const layers = [
  "cli",
  "server",
  "recipes",
  "kit",
  "config",
  "testing",
  "evals",
  "supervisor",
  "telemetry",
  "search",
  "sources",
  "documents",
  "graph",
  "loop",
  "harness",
  "runtime",
  "journal",
];
const entries = "^src/[^/]+\\.ts$";

module.exports = {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    { name: "no-unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
    ...layers.slice(1).map((layer, index) => ({
      name: `${layer}-imports-down`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: `^src/(${layers.slice(0, index + 1).join("|")})/` },
    })),
    {
      name: "recipes-use-the-public-api",
      severity: "error",
      from: { path: "^src/recipes/([^/]+)/" },
      to: { path: "^src/", pathNot: [entries, "^src/recipes/$1/", "^src/recipes/[^/]+/index\\.ts$"] },
    },
    {
      name: "console-takes-only-types-from-src",
      severity: "error",
      from: { path: "^console/" },
      to: { path: "^src/", dependencyTypesNot: ["type-only"] },
    },
    { name: "src-does-not-import-the-console", severity: "error", from: { path: "^src/" }, to: { path: "^console/" } },
    {
      name: "layers-do-not-import-entries",
      severity: "error",
      from: { path: `^src/(${layers.slice(3).join("|")})/` },
      to: { path: entries },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default", "types"] },
  },
};
