import type { Document } from "../document.js";
import { unreadable } from "../limits.js";

export async function readPdf(_bytes: Uint8Array): Promise<Document> {
  throw unreadable("This format is not read yet. Save it as .docx.");
}
