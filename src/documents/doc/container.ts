const HEADER_ENTRIES = 109;

const numbersIn = (bytes: Buffer): number[] =>
  Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readInt32LE(index * 4));

/** Each entry names the next sector of its chain. A negative one ends it. */
function checkChains(table: readonly number[]): void {
  const reachedFrom = new Int32Array(table.length).fill(-1);
  for (const start of table.keys()) {
    let at = start;
    for (; reachedFrom[at] === -1; at = table[at] ?? -1) reachedFrom[at] = start;
    if (reachedFrom[at] === start) throw new Error("its sectors run in a circle");
  }
}

/** word-extractor trusts a compound file's tables, and fills the memory on one that runs in a circle. */
export function checkContainer(file: Buffer): void {
  const size = 2 ** file.readUInt16LE(30);
  if ((size !== 512 && size !== 4096) || file.readUInt16LE(32) !== 6) throw new Error("its header is not valid");
  const sector = (id: number): number[] => {
    if (id < 0 || (id + 1) * size >= file.length) throw new Error("a part of it is missing");
    return numbersIn(file.subarray((id + 1) * size, (id + 2) * size));
  };
  const [count, more] = [file.readUInt32LE(44), file.readUInt32LE(72)];
  if ((count + more) * size > file.length) throw new Error("a part of it is missing");
  const ids = numbersIn(file.subarray(76, 76 + HEADER_ENTRIES * 4));
  for (let next = file.readInt32LE(68); ids.length < count; next = ids.pop() ?? -1) ids.push(...sector(next));
  const table = ids.slice(0, count).flatMap(sector);
  // Some programs fill the rest of the last table sector with zeros.
  const used = table.slice(0, Math.ceil(file.length / size) - 1);
  if (used.some((next) => next >= used.length)) throw new Error("a part of it is missing");
  checkChains(table);
  const small: number[] = [];
  for (let id = file.readInt32LE(60); id >= 0; id = table[id] ?? -1) small.push(...sector(id));
  checkChains(small);
}
