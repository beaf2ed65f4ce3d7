import { type Document, type DocumentFile, readDocument } from "../../documents.js";
import { LoopwrightError } from "../../index.js";
import type { Playbook } from "./playbook.js";
import { type Draft, draftOf, isContract } from "./reading/draft.js";
import { sidesCalled } from "./reading/parties.js";
import { Recent, sha256 } from "./reading/recent.js";

/** A draft is read when it is taken in, and again by its run. */
const documents = new Recent<Promise<Document>>(8);

/** Reads a draft, and refuses a file that is no contract or does not have our party in it. */
export async function readContract(
  file: DocumentFile,
  playbook: Playbook,
  party?: string,
): Promise<{ document: Document; draft: Draft }> {
  const document = await documents.get(`${file.name} ${sha256(file.bytes)}`, () => readDocument(file));
  const draft = draftOf(document.blocks, playbook);
  if (!isContract(draft))
    throw new LoopwrightError(
      "UNREADABLE_INPUT",
      "It does not read as a contract in Chinese or English: it has no parties that it binds to anything.",
    );
  const meant = party === undefined ? undefined : sidesCalled(draft.sides, party).length;
  if (meant !== undefined && meant !== 1) {
    const sides = draft.sides.map(({ aliases, name }) => (name ? `${aliases[0]} (${name})` : aliases[0])).join(", ");
    throw new LoopwrightError(
      "UNREADABLE_INPUT",
      `--party "${party}" fits ${meant === 0 ? "none" : "several"} of its parties. Give one of: ${sides}.`,
    );
  }
  return { document, draft };
}
