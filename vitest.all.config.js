import base from "./vitest.config.js";

export default {
  ...base,
  test: {
    ...base.test,
    include: base.test.exclude.map((folder) => `${folder}/*.test.ts`),
    exclude: [],
    fileParallelism: false,
  },
};
