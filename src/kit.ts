export { ABSENT_MODEL, nameOfModel } from "./harness/absent-model.js";
export { Endpoint, type EndpointOptions, type EndpointReply } from "./kit/endpoint.js";
export { translateFileNote } from "./kit/file-notes.js";
export { GIVE_UP } from "./loop/give-up.js";
export { rejection } from "./runtime/outcome.js";
export { inBoth, inLanguage } from "./runtime/wording.js";
export { Tray } from "./sources/tray.js";
export { writeWhole } from "./sources/write-whole.js";
