import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback for the length of a test. `handle` gets the request, its JSON body and the response. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    // A client that is killed may leave half a body.
    const body = request.method === "POST" ? await json(request).catch(() => null) : undefined;
    if (body !== null) await handle(request, body, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
