import { Endpoint } from "loopwright/kit";
import { expect, test } from "vitest";
import { sendJson, serve } from "../support/http.js";

const call = { key: "k1", signal: new AbortController().signal };
const name = "--shop";

test.each([
  [200, true, true, false],
  [302, true, true, false],
  [400, false, false, false],
  [404, false, false, false],
  [408, true, true, true],
  [409, true, true, false],
  [423, true, true, false],
  [429, false, true, true],
  [499, true, true, false],
  [503, true, true, true],
])("after a %i, a write may have happened: %s; is tried again: %s; and a read is: %s", async (status, ...expected) => {
  const endpoint = new Endpoint(await serve((_, __, response) => sendJson(response, status, {})), { name });
  const [write, read] = [(await endpoint.post("", {}, call)).failure(""), (await endpoint.get("", call)).failure("")];
  expect([write.uncertain, write.retry, read.retry, read.uncertain]).toEqual([...expected, false]);
});

test("a request keeps the URL's path and query, and carries the token and the key", async () => {
  const url = await serve(({ url, headers }, body, response) =>
    sendJson(response, 200, [url, headers.authorization, headers["idempotency-key"], body]),
  );
  const endpoint = new Endpoint(`${url}/v1/?shop=7`, { name, token: " t ", allowsQuery: true });
  expect((await endpoint.post("pay", { a: 1 }, call)).json).toEqual(["/v1/pay?shop=7", "Bearer t", "k1", { a: 1 }]);
  expect((await endpoint.get("", { ...call, query: { q: "a&b", no: undefined } })).json[0]).toBe("/v1/?shop=7&q=a%26b");
});

test("a lost reply may have happened, and its message keeps the path secret", async () => {
  const url = await serve((_, __, response) => response.destroy());
  const failure = await new Endpoint(`${url}/hook/s3cret`, { name }).post("", {}, call).catch((error) => error);
  expect(failure).toMatchObject({ uncertain: true, message: expect.not.stringContaining("s3cret") });
});

test.each(["127.0.0.1:1", "ftp://127.0.0.1", "http://a:b@127.0.0.1", "http://127.0.0.1/?key=1"])(
  "%s is refused",
  (url) => expect(() => new Endpoint(url, { name })).toThrow("--shop must be an http or https URL"),
);
