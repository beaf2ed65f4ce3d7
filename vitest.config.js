import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (file) => fileURLToPath(new URL(`src/${file}`, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^loopwright$/, replacement: source("index.ts") },
      { find: /^loopwright\/recipes\/(.+)$/, replacement: source("recipes/$1/index.ts") },
      { find: /^loopwright\/(.+)$/, replacement: source("$1.ts") },
    ],
  },
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
    // These need a browser, a database server or the npm registry, and have configurations of their own.
    exclude: ["test/browser/**", "test/fleet/**", "test/installed/**"],
    // Most tests spend their time waiting for a child process or the disk.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    setupFiles: ["test/support/environment.ts"],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
