export { decodeText } from "./sources/tables/decode.js";
export { cleanCell, readTables } from "./sources/tables/read.js";
export type { Table, TableRow } from "./sources/tables/table.js";
export { CSV_MARK, toCsv } from "./sources/tables/write.js";
