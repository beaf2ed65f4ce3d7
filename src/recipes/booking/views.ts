import type { ViewField, ViewPanel, Views } from "../../index.js";
import { MAX_PASSENGERS } from "./trip.js";

const say = (en: string, zh: string) => ({ en, zh });

const SUPPLIER = {
  label: say("Supplier", "供应商"),
  words: { true: say("stand-in", "模拟"), false: say("live", "正式") },
};
const EMAIL = {
  label: say("E-mail", "邮件"),
  words: {
    sent: say("sent", "已发送"),
    queued: say("queued", "排队中"),
    failed: say("not sent", "未发出"),
    unknown: say("unknown", "不确定"),
  },
};
const CABIN = {
  label: say("Cabin", "舱位"),
  words: {
    economy: say("economy", "经济舱"),
    premium: say("premium economy", "超级经济舱"),
    business: say("business", "公务舱"),
    first: say("first", "头等舱"),
  },
};
const [FLIGHT, PRICE, TICKET] = [say("Flight", "航班"), say("Price", "票价"), say("Ticket", "订单号")];
const PASSENGERS = say("Passengers", "乘机人");
const CONTACT = say("E-mail for the confirmation", "接收确认的邮箱");
const PERSON = {
  name: say("Name", "姓名"),
  birth_date: say("Date of birth", "出生日期"),
  document: say("Passport or ID number", "证件号"),
};

const AIRPORT = say("An airport's code, such as PEK.", "机场三字码，如 PEK。");
const TIME = say('Such as 09:30, or "none".', "如 09:30，或“不限”。");
/** What a person may change in a trip with nothing to book. */
const TRIP = {
  from: { label: say("From", "出发"), description: AIRPORT },
  to: { label: say("To", "到达"), description: AIRPORT },
  date: { label: say("Date", "日期"), description: say("Such as 2030-04-03.", "如 2030-04-03。") },
  cabin: {
    ...CABIN,
    description: say("Economy, premium, business or first.", "经济舱、超级经济舱、公务舱或头等舱。"),
  },
  currency: { label: say("Currency", "币种"), description: say("Such as CNY or USD.", "如 CNY 或 USD。") },
  max_stops: { label: say("Most stops", "最多经停"), description: say('Such as 0, or "none".', "如 0，或“不限”。") },
  depart_after: { label: say("Leave after", "最早起飞"), description: TIME },
  arrive_before: { label: say("Arrive before", "最晚到达"), description: TIME },
};

const tripAt = (root: string, only?: ViewPanel["only"]): ViewPanel => ({
  title: say("What was asked for", "行程要求"),
  only,
  fields: [
    ...Object.entries(TRIP).map(([name, { description: _, ...shown }]) => ({ ...shown, field: `${root}.${name}` })),
    { field: `${root}.notes`, label: say("Wishes", "备注") },
  ],
});

const OFFER: ViewField[] = [
  { field: "flight", label: FLIGHT },
  { field: "from", label: TRIP.from.label },
  { field: "departs", label: say("Departs, local time", "起飞（当地时间）"), format: "date" },
  { field: "to", label: TRIP.to.label },
  { field: "arrives", label: say("Arrives, local time", "抵达（当地时间）"), format: "date" },
  { field: "stops", label: say("Stops", "经停"), words: { 0: say("nonstop", "直飞") } },
  { field: "cabin", ...CABIN },
];

const DETAILS = Array.from({ length: MAX_PASSENGERS }, (_, place) => place + 1).flatMap((number) =>
  Object.entries(PERSON).map(([name, { en, zh }]) => ({
    name: `${name}_${number}`,
    label: say(`Passenger ${number}: ${en}`, `乘机人 ${number}：${zh}`),
  })),
);

export const VIEWS: Views = {
  result: [
    { field: "stand_in", ...SUPPLIER },
    { field: "offer.flight", label: FLIGHT },
    { field: "offer.departs", label: say("Departs", "起飞") },
    { field: "price", label: PRICE },
    { field: "ticket.reference", label: TICKET },
    { field: "email", ...EMAIL },
  ],
  panels: [
    {
      title: FLIGHT,
      fields: [
        ...OFFER.map((each) => ({ ...each, field: `result.offer.${each.field}` })),
        // In words, since a currency's minor unit is not always a hundredth.
        { field: "result.price", label: say("Price for all", "总价"), strong: true },
        { field: "result.why", label: say("Why this one", "选择理由") },
        { field: "result.stand_in", ...SUPPLIER },
      ],
    },
    {
      title: PASSENGERS,
      only: { reason: ["approval"] },
      table: "data.passengers",
      columns: Object.entries(PERSON).map(([field, label]) => ({ field, label })),
    },
    {
      title: PASSENGERS,
      fields: [
        ...DETAILS.map(({ name, label }) => ({ field: `data.${name}`, label })),
        { field: "data.email", label: CONTACT },
      ],
    },
    { title: PASSENGERS, text: "result.passengers" },
    {
      title: say("Booking", "预订"),
      fields: [
        { field: "result.hold.expires_at", label: say("Hold ends", "占座期限"), format: "date" },
        { field: "result.payment.id", label: say("Payment", "支付单号") },
        { field: "result.ticket.reference", label: TICKET, strong: true },
        { field: "result.ticket.numbers", label: say("Ticket numbers", "票号") },
        { field: "result.email", ...EMAIL },
        { field: "result.email_error", label: say("Why it was not sent", "未发出的原因") },
      ],
    },
    tripAt("data", { page: "request" }),
    tripAt("input"),
  ],
  answers: {
    ...TRIP,
    max_price: {
      label: say("Price limit, for all", "总价上限"),
      description: say('Such as 1200.50, or "none".', "如 1200.50，或“不限”。"),
    },
    ...Object.fromEntries(DETAILS.map(({ name, label }) => [name, { label }])),
    email: { label: CONTACT },
  },
};
