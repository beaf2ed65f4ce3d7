/** What the reader says of a file of tickets, in Chinese. */
export const TRANSLATIONS: Readonly<Record<string, string>> = {
  "It has no column for the tickets' text.": "没有找到工单内容所在的列。",
  "Name one text, message, description, 内容 or 问题描述.": "请把该列命名为“内容”或“问题描述”。",
  "A text with a comma needs quotes around it.": "含逗号的内容请用引号括起来。",
  "The file may have been cut off.": "文件可能不完整。",
  "It has no text.": "没有内容。",
  "It has no ticket id.": "缺少工单编号。",
  "A spreadsheet has rounded the ticket id to {id}. Export that column as text.":
    "表格软件把工单编号变成了 {id}。请把该列设为文本后重新导出。",
  "Its ticket id is over 200 characters, or has a line break in it.": "工单编号超过 200 个字符，或含有换行。",
  "Row {row} is another ticket with the id {id}. Give this one its own.":
    "第 {row} 行是另一张工单，编号也是 {id}。请给这一张换一个编号。",
};
