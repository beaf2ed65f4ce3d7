export { applyChanges } from "./documents/changes.js";
export type {
  Addition,
  Block,
  Cell,
  Change,
  Document,
  DocumentFile,
  Edit,
  Format,
  ReadOptions,
  Remark,
  TrackedChange,
} from "./documents/document.js";
export type { RedlineOptions } from "./documents/docx/pen.js";
export { readDocument } from "./documents/read.js";
export { textOf } from "./documents/text-of.js";
export { writeClean, writeRedline } from "./documents/write.js";
