import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the page works under any prefix.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    license: { fileName: "licenses.txt" },
    // "use client" is meant for servers that render React.
    rolldownOptions: { onLog: (level, log, usual) => log.code === "MODULE_LEVEL_DIRECTIVE" || usual(level, log) },
  },
});
