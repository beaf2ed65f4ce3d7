import type { Language } from "../../index.js";
import type { Why } from "./ticket.js";

type Both = Record<Language, string>;

/** What staff are told. */
export const WHY: Record<Why, Both> = {
  safety: { en: "a safety matter", zh: "涉及安全" },
  legal: { en: "a legal matter", zh: "涉及法律" },
  angry: { en: "the customer is angry", zh: "客户情绪激动" },
  asked_for_person: { en: "asks for a person", zh: "客户要求人工" },
  group_keyword: { en: "always for this group", zh: "该组必须处理" },
  language: { en: "another language", zh: "不是中文或英文" },
  too_long: { en: "too long to judge", zh: "内容过长" },
  unclear: { en: "the request is unclear", zh: "诉求不明确" },
  needs_action: { en: "something needs doing", zh: "需要人工操作" },
  no_answer: { en: "no passage answers it", zh: "知识库中没有答案" },
  failed_checks: { en: "no answer passed the checks", zh: "答复未通过核对" },
  refund_unclear: { en: "no clear request to refund", zh: "提到退款，但不是明确申请" },
  no_orders: { en: "a refund, and no export", zh: "申请退款，未提供导出文件" },
  no_matching_row: { en: "a refund with no row", zh: "导出文件中没有这笔退款" },
  several_rows: { en: "a refund, but which one?", zh: "无法确定是哪笔退款" },
  other_customer: { en: "another customer's order", zh: "订单属于其他客户" },
  refund_closed: { en: "that refund is over", zh: "该退款已结束" },
  error: { en: "a step failed", zh: "处理出错" },
};

/** What customers are told. The refund loop alone tells them an amount. */
export const REPLIES = {
  en: {
    quoted: (passage: string) =>
      `Thank you for writing. This is an automatic reply, which quotes our help pages:\n\n${passage}\n\nIf that does not answer your question, write again and ask to talk to a person.`,
    written: (answer: string) =>
      `Thank you for writing. An AI model wrote this reply from our help pages.\n\n${answer}\n\nIf that does not answer your question, write again and ask to talk to a person.`,
    sources: "Sources:",
    handed: (order: string, refund: string) =>
      `Thank you for writing. Your refund request for order ${order} is being handled under the number ${refund}. You will get the decision in a separate notice.`,
    decided: (order: string, refund: string) =>
      `Thank you for writing. Your refund request for order ${order} has already been accepted, under the number ${refund}. The details are in a separate notice.`,
  },
  zh: {
    quoted: (passage: string) =>
      `您好，这是一条自动回复，内容摘自我们的帮助文档：\n\n${passage}\n\n如未能解答您的问题，请再次留言并注明“转人工”。`,
    written: (answer: string) =>
      `您好，以下回复由 AI 根据我们的帮助文档生成。\n\n${answer}\n\n如未能解答您的问题，请再次留言并注明“转人工”。`,
    sources: "出处：",
    handed: (order: string, refund: string) =>
      `您好，订单 ${order} 的退款申请正在处理，退款单号 ${refund}。处理结果将另行通知您。`,
    decided: (order: string, refund: string) =>
      `您好，订单 ${order} 的退款申请此前已受理，退款单号 ${refund}。详情请见另行发送的通知。`,
  },
};
