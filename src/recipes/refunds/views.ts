import type { ViewField, ViewPanel, Views } from "../../index.js";

const say = (zh: string, en: string) => ({ zh, en });
const UNKNOWN = say("无法识别", "not known");
const MONEY = { format: "money", currency: "result.currency" } as const;

const DECISION = {
  label: say("处理", "Decision"),
  words: {
    refund: say("退款", "refund"),
    intercept: say("拦截包裹", "intercept"),
    await_return: say("等待退货", "await return"),
    refuse: say("拒绝", "refuse"),
    skip: say("无需处理", "skip"),
    escalate: say("转人工", "ask a clerk"),
  },
};

const PAYOUT = {
  label: say("付款", "Payout"),
  words: {
    issued: say("已开付款单", "issued"),
    paid: say("已付", "paid"),
    stop_requested: say("已要求止付", "stop requested"),
    stopped: say("已止付", "stopped"),
  },
};

const ORDER: ViewField[] = [
  { field: "refund_id", label: say("退款单号", "Refund id") },
  { field: "order_id", label: say("订单号", "Order id") },
  { field: "product", label: say("商品", "Product") },
  { field: "customer", label: say("买家", "Customer") },
  { field: "customer_level", label: say("买家等级", "Customer level") },
  {
    field: "order_status",
    label: say("订单状态", "Order status"),
    words: {
      not_shipped: say("待发货", "not shipped"),
      shipped: say("已发货", "shipped"),
      delivered: say("已签收", "delivered"),
      closed: say("已关闭", "closed"),
      unknown: UNKNOWN,
    },
  },
  {
    field: "type",
    label: say("售后类型", "Type of request"),
    words: {
      refund: say("退款", "refund"),
      refund_only: say("仅退款", "refund without return"),
      not_money: say("换货、补寄或维修", "exchange, replacement or repair"),
      unknown: UNKNOWN,
    },
  },
  {
    field: "refund_status",
    label: say("平台上的退款状态", "Status on the platform"),
    words: {
      open: say("待处理", "open"),
      refunded: say("已退款", "refunded"),
      withdrawn: say("已撤销", "withdrawn"),
      unknown: UNKNOWN,
    },
  },
  { field: "reason", label: say("退款原因", "Reason") },
  { field: "requested_at", label: say("申请日期", "Requested on"), format: "date" },
  { field: "sign_date", label: say("签收日期", "Signed for on"), format: "date" },
  { field: "logistics_no", label: say("物流单号", "Tracking number") },
  {
    field: "intercept_status",
    label: say("拦截", "Interception"),
    words: {
      none: say("未拦截", "none"),
      intercepted: say("已拦截", "intercepted"),
      failed: say("拦截失败", "failed"),
      unknown: UNKNOWN,
    },
  },
  {
    field: "returned",
    label: say("商品已退回", "Goods returned"),
    words: { yes: say("是", "yes"), no: say("否", "no"), unknown: UNKNOWN },
  },
];

const orderAt = (root: string): ViewPanel => ({
  title: say("订单", "Order"),
  fields: ORDER.map((each) => ({ ...each, field: `${root}.${each.field}` })),
});

const calculationWith = (refund: string, only?: ViewPanel["only"]): ViewPanel => ({
  title: say("计算", "Calculation"),
  only,
  fields: [
    { field: "input.paid_minor", label: say("买家实付", "Paid by the customer"), ...MONEY },
    { field: "input.requested_minor", label: say("申请金额", "Requested"), ...MONEY },
    { field: "result.details.calculation.fee_minor", label: say("扣除运费", "Less the return fee"), ...MONEY },
    { field: "result.details.calculation.proposed_minor", label: say("审批前的金额", "Before approval"), ...MONEY },
    { field: refund, label: say("应退金额", "To refund"), ...MONEY, strong: true },
    { field: "result.decision", ...DECISION },
    {
      field: "result.details.calculation.rule",
      label: say("依据", "Rule"),
      words: {
        not_shipped: say("未发货：全额退款", "Not shipped: refund in full"),
        in_transit: say("运输中：先拦截包裹，再退款", "In transit: intercept the parcel, then refund"),
        intercepted: say("已拦截：全额退款", "Intercepted: refund in full"),
        not_returned: say("在退货期内：商品退回后退款", "Within the return window: refund once the goods are back"),
        returned: say("在退货期内且已退回：扣除运费后退款", "Returned within the window: refund less the fee"),
        too_late: say("已超过退货期：不予退款", "Past the return window: no refund"),
        by_hand: say("人工决定", "Decided by hand"),
      },
    },
    {
      field: "result.details.decided_by",
      label: say("决定者", "Decided by"),
      words: {
        rules: say("规则", "the rules"),
        model: say("模型，经规则核对", "a model, checked by the rules"),
        clerk: say("客服", "a clerk"),
      },
    },
    { field: "result.details.payout", ...PAYOUT },
    {
      field: "result.details.flag",
      label: say("需跟进", "To see to"),
      strong: true,
      words: {
        send_goods_back: say("商品已退回但不予退款，请寄还买家", "The goods came back: send them out again"),
        withdrawn_after_payment: say("付款后买家撤销了申请", "It was withdrawn after it was paid"),
        changed_after_payment: say("付款后金额有变动", "Its amount changed after it was paid"),
        closed_after_payout: say("开出付款单后订单被关闭", "The order was closed after the payout was issued"),
      },
    },
  ],
});

const NOTICE = say("给买家的通知", "Notice to the customer");

export const VIEWS: Views = {
  result: [
    { field: "details.product", label: say("商品", "Product") },
    { field: "decision", ...DECISION },
    { field: "amount_minor", label: say("金额", "Amount"), ...MONEY },
    { field: "details.payout", ...PAYOUT },
  ],
  // A request keeps the facts that it was asked about, whatever a later export says, so those come first.
  panels: [
    orderAt("data.order"),
    orderAt("input"),
    calculationWith("data.amount_minor", { reason: ["approval"], tool: ["pay_refund"] }),
    calculationWith("result.details.calculation.refund_minor"),
    { title: NOTICE, text: "data.message" },
    { title: NOTICE, text: "result.notice" },
  ],
  answers: {
    amount_minor: {
      label: say("退款金额", "Amount to refund"),
      description: say(
        "不能超过申请金额。修改后，通知会按新金额重写。",
        "At most what was requested. If you change it, the notice is written again.",
      ),
      format: "money",
    },
    decision: {
      label: say("如何处理", "Decision"),
      description: say("退款或拒绝都会通知买家。", "The customer is told of a refund or a refusal."),
      words: {
        refund: say("退款", "Refund"),
        refuse: say("拒绝", "Refuse"),
        handled: say("已另行处理", "Handled elsewhere"),
      },
    },
    amount: {
      label: say("退款金额", "Amount to refund"),
      description: say(
        "如 89.50，不再扣运费。留空则按申请金额。",
        "Such as 89.50. No fee is taken off. Leave it empty for all that was requested.",
      ),
    },
    paid: {
      label: say("买家实付金额", "Paid by the customer"),
      description: say(
        "导出中的金额无法使用，退款时必须填写。",
        "A refund needs it, since the export's amount cannot be used.",
      ),
    },
    stopped: {
      label: say("是否止付成功？", "Was the payment stopped?"),
      description: say("请先向付款人员确认。", "Ask whoever carries out the payouts."),
      words: { true: say("已及时止付", "Yes, in time"), false: say("款项已付出", "No, it had gone") },
    },
  },
};
