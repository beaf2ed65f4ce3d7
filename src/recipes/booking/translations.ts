/** What the reader says of a file of trips, in Chinese. */
export const TRANSLATIONS: Readonly<Record<string, string>> = {
  "Trip {id}:": "行程 {id}：",
  "In its row {row}:": "第 {row} 行：",
  "It has no {fields}.": "缺少 {fields}。",
  "A trip needs the columns or fields {fields}.": "行程需要这些列或字段：{fields}。",
  "It has more cells than the header.": "这一行的单元格比表头多。",
  "Put quotes around a value with a comma.": "含逗号的内容请用引号括起来。",
  "Two columns give {field}, and they differ.": "有两列都给出了 {field}，但内容不同。",
  "It gives passengers both as a list and in columns. Keep one.": "乘客既写成了列表，又写在各列里，请只保留一种。",
  "Row {row} has the same id and another {field}. Give each trip its own id.":
    "第 {row} 行的编号相同，但 {field} 不同。请给每个行程单独编号。",
};
