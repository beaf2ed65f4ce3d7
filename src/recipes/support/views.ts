import type { ViewField, ViewPanel, Views } from "../../index.js";
import { WHY } from "./words.js";

const say = (en: string, zh: string) => ({ en, zh });
const VIA = { http: say("sent", "已发送"), file: say("in a file, for staff to send", "已写入文件，待人工发送") };
const GROUP = say("Group", "处理组");
const REASON = { label: say("Why", "转人工原因"), words: WHY };

const COLUMNS: ViewField[] = [
  {
    field: "route",
    label: say("Route", "去向"),
    words: { answer: say("answer", "自动答复"), refund: say("refund", "退款流程"), person: say("person", "转人工") },
  },
  { field: "group", label: GROUP },
  { field: "why", ...REASON },
  { field: "refund_run", label: say("Refund", "退款单") },
];

const HANDLING: ViewPanel = {
  title: say("Handling", "处理情况"),
  fields: [
    ...COLUMNS.map((column) => ({ ...column, field: `result.${column.field}` })),
    {
      field: "result.reply_by",
      label: say("Reply written by", "回复撰写者"),
      words: { rules: say("the rules", "规则"), model: say("a model", "模型"), person: say("a person", "人工") },
    },
    { field: "result.reply_via", label: say("Reply", "回复"), words: VIA },
  ],
};

export const VIEWS: Views = {
  result: COLUMNS,
  panels: [
    {
      title: say("Ticket", "工单"),
      fields: [
        { field: "input.id", label: say("Ticket id", "工单号") },
        { field: "input.subject", label: say("Subject", "主题") },
        { field: "input.customer", label: say("Customer", "客户") },
        { field: "input.contact", label: say("Contact", "联系方式") },
        { field: "input.order_id", label: say("Order id", "订单号") },
      ],
    },
    { title: say("What the customer wrote", "客户留言"), text: "input.text" },
    {
      title: HANDLING.title,
      fields: [
        { field: "data.group", label: GROUP },
        { field: "data.why", ...REASON, strong: true },
        { field: "data.detail", label: say("Detail", "说明") },
      ],
    },
    HANDLING,
    { title: say("Reply to the customer", "给客户的回复"), text: "result.reply" },
    {
      title: say("Passages cited", "引用的段落"),
      table: "result.citations",
      columns: [
        { field: "number", label: say("No.", "编号") },
        { field: "file", label: say("File", "文件") },
        { field: "text", label: say("Passage", "段落") },
      ],
    },
  ],
  answers: {
    reply: {
      label: say("Reply to the customer", "给客户的回复"),
      description: say("It is sent word for word. Your note is never sent.", "将原样发给客户。备注不会发出。"),
    },
  },
  files: [{ name: "reply.txt", label: say("Reply", "回复"), text: "result.reply" }],
};
