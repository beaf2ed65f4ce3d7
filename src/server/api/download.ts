/** A file for the browser to save. It is never shown as a page, whatever is in it, and its name stays text in the header. */
export function download(name: string, body: Uint8Array | ReadableStream): Response {
  const base = name.toWellFormed().split("/").at(-1) as string;
  const encoded = encodeURIComponent(base).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return new Response(body as Uint8Array<ArrayBuffer>, {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename="${base.replace(/[^\w.@ -]/g, "_")}"; filename*=UTF-8''${encoded}`,
    },
  });
}
