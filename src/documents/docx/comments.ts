import { posix } from "node:path";
import { type Archive, CONTENT_TYPES, DECLARATION, relationsName } from "./archive.js";
import { MAIN_NAMESPACE, overrideXml, relationsXml, relationXml } from "./markup.js";
import type { WordFile } from "./read.js";
import { parseXml } from "./xml.js";
import { namespaceOf, XmlEditor } from "./xml-editor.js";

/** Adds an empty element to a list of relations or content types, under the list's own prefix. */
function addEntry(archive: Archive, part: string, name: string, attributes: string): void {
  const source = archive.text(part);
  const [root, editor] = [parseXml(source), new XmlEditor(source)];
  editor.append(root, `<${/\w+:/.exec(editor.closing(root))?.[0] ?? ""}${name} ${attributes}/>`);
  archive.set(part, source.slice(0, root.from) + editor.print(root));
}

function commentsPart({ archive, main, root }: WordFile): string {
  const namespace = namespaceOf(root);
  let name = archive.related(main).find(({ kind }) => kind === "comments")?.name;
  if (name === undefined) {
    name = posix.join(posix.dirname(main), "comments.xml");
    const relations = relationsName(main);
    if (!archive.has(relations)) archive.set(relations, DECLARATION + relationsXml([]));
    let id = "rIdComments";
    while (archive.text(relations).includes(id)) id += "1";
    addEntry(
      archive,
      relations,
      "Relationship",
      relationXml(id, "comments", "comments.xml", namespace !== MAIN_NAMESPACE),
    );
  }
  if (!archive.has(name)) archive.set(name, `${DECLARATION}<w:comments xmlns:w="${namespace}"/>`);
  if (!archive.text(CONTENT_TYPES).includes(`/${name}`))
    addEntry(archive, CONTENT_TYPES, "Override", overrideXml(name, "comments"));
  return name;
}

/** Stores comments after those that the file has. With none, nothing is added to the file. */
export function storeComments(file: WordFile, comments: readonly string[]): void {
  if (comments.length === 0) return;
  const name = commentsPart(file);
  const source = file.archive.text(name);
  const [root, editor] = [parseXml(source), new XmlEditor(source)];
  editor.append(root, comments.join(""));
  file.archive.set(name, editor.finish(root));
}
