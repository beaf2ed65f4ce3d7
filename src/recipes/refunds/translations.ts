/** What the reader says of an export, in Chinese. */
export const TRANSLATIONS: Readonly<Record<string, string>> = {
  refund_id: "退款单号",
  order_id: "订单号",
  sign_date: "签收日期",
  requested_at: "申请日期",
  "It has no {field}.": "缺少{field}。",
  "It has no column for {fields}.": "缺少这些列：{fields}。",
  'Other names can be added under "columns" in the policy.': "如果列名不同，可以在退款政策的 columns 下添加。",
  'Two columns are called "{name}". Remove or rename one.': "有两列都叫“{name}”，请删除其中一列，或给它改名。",
  'The column "{name}" may be the amount requested.': "“{name}”这一列可能是申请退款的金额。",
  'In the policy, list it under "columns: refund_amount" if it is, or under "ignored_columns" if not.':
    "如果是，请在退款政策里把它列在 columns: refund_amount 下；如果不是，请列在 ignored_columns 下。",
  'The column "{name}" is not in whole {currency}, which the policy pays in. Convert it first.':
    "“{name}”这一列的单位不是退款所用的 {currency}，请先换算。",
  "A table with other columns begins here, and was not read. Put it in a file of its own.":
    "从这里开始是另一张列名不同的表，没有读取。请把它单独存为一个文件。",
  "A value with a comma needs quotes around it.": "含逗号的内容请用引号括起来。",
  "A cell is missing, or the file was cut off.": "可能少了单元格，或文件不完整。",
  '{field} "{text}" is not a date.': "{field}“{text}”不是日期。",
  '{field} "{text}" could be day first or month first, and nothing in the file settles it.':
    "{field}“{text}”分不清是日在前还是月在前。",
  "Write it as 2026-06-16.": "请写成 2026-06-16 的形式。",
  "A spreadsheet has turned {field} into {text}, and its digits are lost.":
    "表格软件把{field}变成了 {text}，后几位数字已丢失。",
  "Export it again, with that column as text.": "请把该列设为文本后重新导出。",
  "{field} is too long, or holds a line break or control code.": "{field}太长，或含有换行、控制字符。",
  "{refund} was not taken in.": "退款 {refund} 未受理。",
  "It may belong to the refund on row {row}, so that was not taken in either.":
    "它可能属于第 {row} 行的退款，所以那一笔也未受理。",
};
