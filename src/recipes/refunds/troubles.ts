import type { Language } from "../../index.js";

/** Why a case goes to a clerk, in words that they can act on. `{value}` is the fact at issue. */
const TROUBLES = {
  order_status: { zh: "无法识别订单状态“{value}”", en: 'the order status "{value}" is not known' },
  refund_status: { zh: "无法识别退款状态“{value}”", en: 'the refund status "{value}" is not known' },
  intercept_status: { zh: "无法识别拦截状态“{value}”", en: 'the interception status "{value}" is not known' },
  returned: { zh: "无法判断商品是否已退回（“{value}”）", en: 'it is unclear whether the goods came back ("{value}")' },
  type: { zh: "无法识别售后类型“{value}”", en: 'the type of request "{value}" is not known' },
  amount: { zh: "无法读取金额“{value}”", en: 'the amount "{value}" cannot be read' },
  logistics_no: {
    zh: "物流单号已被表格改写（“{value}”），无法拦截",
    en: 'the tracking number ("{value}") was rounded by a spreadsheet, so the parcel cannot be intercepted',
  },
  rows: { zh: "相关各行的内容不一致（{value}）", en: "its rows do not agree ({value})" },
  items: {
    zh: "有多行商品，无法判断各行金额是否应相加",
    en: "it has several rows, and it is unclear whether their amounts add up",
  },
  closed_but_open: {
    zh: "订单已关闭，但退款仍为“{value}”",
    en: 'the order is closed, but the refund is still "{value}"',
  },
  unreadable: { zh: "新的导出中这一行无法读取：{value}", en: "its row in a later export could not be read: {value}" },
  twin: {
    zh: "可能与 {value} 是同一笔退款，单号被表格改写了",
    en: "it may be the refund {value} again, with its id changed by a spreadsheet",
  },
  backwards: {
    zh: "状态比之前的导出倒退了，可能是旧文件",
    en: "its status has moved backwards, so this may be an old export",
  },
  intercept_failed: { zh: "包裹拦截失败", en: "the parcel could not be intercepted" },
  withdrawn_after_intercept: {
    zh: "已发起拦截，但买家撤销了申请，包裹可能需要重新发出",
    en: "it was withdrawn after we intercepted the parcel, which may need sending again",
  },
  not_money: {
    zh: "这是换货、补寄或维修申请，不是退款",
    en: "it asks for an exchange, a replacement or a repair, and not for money",
  },
  no_amount: {
    zh: "申请金额无法使用，请填写退款金额（amount）",
    en: "the requested amount cannot be used, so the answer needs an amount",
  },
  not_positive: { zh: "金额 {value} 不大于零", en: "the amount {value} is not above zero" },
  amount_changed: { zh: "金额与之前的导出不同（{value}）", en: "the amount has changed between exports ({value})" },
  over_paid: {
    zh: "该订单的退款合计将超过实付金额（{value}）",
    en: "the order's refunds would come to more than was paid ({value})",
  },
  several_refunds: {
    zh: "该订单有多笔退款（另有 {value}），但没有各自的申请金额",
    en: "the order has several refunds (also {value}) and no requested amounts",
  },
  refund_only: { zh: "已签收的商品申请仅退款", en: "it asks for a refund without returning delivered goods" },
  complaint: {
    zh: "涉及质量等问题（“{value}”），不适用无理由退货的期限和运费",
    en: 'it is a complaint ("{value}"), so the no-reason window and fee do not apply',
  },
  no_sign_date: { zh: "已签收，但缺少签收日期", en: "it was delivered but has no signing date" },
  future_sign_date: { zh: "签收日期 {value} 晚于今天", en: "the signing date {value} is in the future" },
  not_above_fee: { zh: "金额 {value} 不高于运费", en: "the amount {value} is not above the fee" },
  waited_too_long: {
    zh: "已等待 {value} 天，仍无拦截或退货结果",
    en: "it has waited {value} days for the carrier or the return",
  },
  changed_after_refusal: { zh: "人工拒绝后，该申请的内容有变化", en: "it has changed since a clerk refused it" },
  no_proposal: { zh: "模型的方案未通过检查：{value}", en: "no proposal passed its checks: {value}" },
  gateway_failed: { zh: "网关未能完成操作：{value}", en: "the gateway did not do it: {value}" },
} as const satisfies Record<string, Record<Language, string>>;

export interface Trouble {
  code: keyof typeof TROUBLES;
  value?: string;
}

export function explain({ code, value = "" }: Trouble, lang: Language): string {
  return TROUBLES[code][lang].replace("{value}", () =>
    value
      .slice(0, 400)
      .toWellFormed()
      .replace(/[.。]$/, ""),
  );
}
