import base from "./vitest.config.js";

export default {
  resolve: base.resolve,
  test: { include: ["test/live/*.live.ts"], testTimeout: 3_600_000, disableConsoleIntercept: true },
};
