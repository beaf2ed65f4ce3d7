import fc from "fast-check";
import { expect, test } from "vitest";
import { bucketSettings } from "../../src/journal/s3/settings.js";

const KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "the-secret" };

test.each([
  ["s3://loops", {}, "https://loops.s3.us-east-1.amazonaws.com/", ""],
  ["s3://loops/a/b/", { AWS_REGION: "cn-north-1" }, "https://loops.s3.cn-north-1.amazonaws.com.cn/", "a/b/"],
  ["s3://my.loops?region=eu-west-1", { AWS_REGION: "us-west-2" }, "https://s3.eu-west-1.amazonaws.com/my.loops/", ""],
  ["s3://loops/a", { AWS_ENDPOINT_URL: "http://127.0.0.1:8333" }, "http://127.0.0.1:8333/loops/", "a/"],
  [
    "s3://loops?endpoint=https://s3.example/&style=host",
    { AWS_ENDPOINT_URL_S3: "http://x" },
    "https://loops.s3.example/",
    "",
  ],
])("%s with %j means %s", (url, env, root, prefix) => {
  expect(bucketSettings(url, { ...KEYS, ...env })).toMatchObject({ root, prefix });
});

test("credentials that are given are not mixed with those of the environment", () => {
  const given = { accessKeyId: "own", secretAccessKey: "own secret" };
  expect(bucketSettings({ url: "s3://loops", ...given }, { ...KEYS, AWS_SESSION_TOKEN: "t" }).credentials).toEqual(
    given,
  );
  expect(() => bucketSettings({ url: "s3://loops" } as never, KEYS)).toThrow(/set accessKeyId/);
});

test.each([
  ["loops", /not an s3:\/\/ URL/],
  ["s3://loops/../other", /only letters/],
  ["s3://loops?endpoint=", /is empty/],
  ["s3://loops?endpoint=localhost:8333", /endpoint must be/],
  ["s3://loops?endpont=http://localhost", /only the parameters/],
  ["s3://loops?region=example.com/", /region must be/],
  ["s3://loops?endpoint=http://127.0.0.1&style=host", /not an address/],
])("%s is refused", (url, words) => {
  expect(() => bucketSettings(url, KEYS)).toThrow(words);
});

test("whatever is written, it is refused without being quoted, or gives a place under its own bucket", () => {
  const pieces = [
    "s3://",
    "loops",
    "/",
    "..",
    "?",
    "&",
    "endpoint=",
    "http://",
    "host",
    "@",
    ":",
    "#",
    "hunter22",
    " ",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 9 }), (parts) => {
      try {
        const { root, prefix } = bucketSettings(`s3://${parts.join("")}`, KEYS);
        return new URL(`${root}${prefix}object`).href.startsWith(new URL(root).href);
      } catch (error) {
        return error.code === "INVALID_OPTION" && !error.message.includes("hunter22");
      }
    }),
    { seed: 8, numRuns: 2000 },
  );
});
