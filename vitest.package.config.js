import base from "./vitest.config.js";

// The install may have to compile SQLite.
export default { test: { ...base.test, include: ["test/installed/*.test.ts"], exclude: [], hookTimeout: 1_200_000 } };
