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
    // These need a browser or a database server, and run under `npm run test:all`.
    exclude: ["test/browser/**", "test/fleet/**"],
    setupFiles: ["test/support/environment.ts"],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
