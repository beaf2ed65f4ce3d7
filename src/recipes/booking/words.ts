import type { Language } from "../../index.js";
import type { Comparison, Limit } from "./compare.js";
import { priceOf } from "./money.js";
import type { Faults, Party } from "./passengers.js";
import type { Offer, Receipt } from "./protocol.js";
import type { Trip } from "./trip.js";

type Both = Record<Language, string>;

/** Whom some words are about. */
export interface About {
  id: string;
  standIn: boolean;
}

/** What a person approves. */
export interface Deal extends About, Party {
  offer: Offer;
}

export const STAND_IN_NOTICE: Both = {
  en: "A stand-in supplier was used. It books nothing real, takes no money and sends no e-mail.",
  zh: "使用的是模拟供应商：不会真实订票，不扣款，也不发送邮件。",
};
const TAG: Both = { en: "[Stand-in: books nothing real] ", zh: "【模拟供应商，不会真实订票】" };
const CABIN = { economy: "经济舱", premium: "超级经济舱", business: "公务舱", first: "头等舱" };

const LIMITS: Record<Limit, Both> = {
  mismatch: { en: "not the route, day, cabin or currency asked for", zh: "航线、日期、舱位或币种不符" },
  unavailable: { en: "sold out or repriced when held", zh: "占座时已售罄或变价" },
  max_stops: { en: "too many stops", zh: "经停过多" },
  depart_after: { en: "leaving too early", zh: "起飞太早" },
  arrive_before: { en: "arriving too late", zh: "到达太晚" },
  max_price: { en: "over the price limit", zh: "超出价格上限" },
};

function about({ id, standIn }: About, { en, zh }: Both): Both {
  return { en: `${standIn ? TAG.en : ""}${id}: ${en}`, zh: `${standIn ? TAG.zh : ""}${id}：${zh}` };
}

function flightIn({ flight, from, to, departs, arrives, stops, cabin }: Offer): Both {
  const route = `${flight} ${from} ${departs.replace("T", " ")} → ${to} ${arrives.replace("T", " ")}`;
  return {
    en: `${route}, ${["nonstop", "1 stop"][stops] ?? `${stops} stops`}, ${cabin}`,
    zh: `${route}，${stops === 0 ? "直飞" : `经停 ${stops} 次`}，${CABIN[cabin]}`,
  };
}

export function approvalOf(deal: Deal): Both {
  const { offer, passengers } = deal;
  const [flight, price] = [flightIn(offer), priceOf(offer.amount_minor, offer.currency)];
  const names = passengers.map(({ name, document }) => `${name} (…${document.slice(-4)})`);
  return about(deal, {
    en: `Pay ${price} in all for ${flight.en}? Passengers: ${names.join("; ")}.`,
    zh: `是否支付共 ${price}，预订 ${flight.zh}？乘机人：${names.join("；")}。`,
  });
}

export function askForDetails(who: About, faults: Faults, refusal: string | undefined): Both {
  const list = (lang: Language): string[] => Object.entries(faults).map(([field, why]) => `${field} ${why[lang]}`);
  if (refusal !== undefined)
    return about(who, {
      en: `Correct the passenger details. ${refusal}`,
      zh: `供应商不接受乘机人信息，请更正。${refusal}`,
    });
  return about(who, {
    en: `Passenger details are needed: ${list("en").join("; ")}.`,
    zh: `需要补充乘机人信息（name 姓名，birth_date 出生日期，document 证件号，email 邮箱）：${list("zh").join("；")}。`,
  });
}

/** Why there is nothing to book. */
export type Impasse = "past" | "too_many_tries" | Omit<Comparison, "fitting">;

function impasseIn(impasse: Impasse): Both {
  if (impasse === "past") return { en: "that day has passed", zh: "该日期已过" };
  if (impasse === "too_many_tries")
    return { en: "offer after offer was gone when it was held", zh: "多个航班在占座时均已售罄或变价" };
  const counts = Object.entries(impasse.ruledOut) as [Limit, number][];
  if (counts.length === 0) return { en: "the supplier has no offers", zh: "供应商没有可售航班" };
  const price = impasse.nearest && priceOf(impasse.nearest.amount_minor, impasse.nearest.currency);
  const en = counts.map(([limit, count]) => `${count} ${LIMITS[limit].en}`).join(", ");
  const zh = counts.map(([limit, count]) => `${count} 个${LIMITS[limit].zh}`).join("，");
  return {
    en: `no offer fits (${en})${price ? `. The cheapest that fits but for its price is ${price}` : ""}`,
    zh: `没有符合条件的航班（${zh}）${price ? `。仅价格不符的航班中，最低为 ${price}` : ""}`,
  };
}

export function askToAmend(who: About, { from, to, date }: Trip, impasse: Impasse, fault = ""): Both {
  const { en, zh } = impasseIn(impasse);
  return about(who, {
    en: `${from} → ${to} on ${date}: ${en}. Change the trip, retry to search again, or reject.${fault && ` The last answer was refused: ${fault}.`}`,
    zh: `${date} ${from} → ${to}：${zh}。请修改行程，或重试以重新查询，或驳回。${fault && `上次答复未被接受：${fault}。`}`,
  });
}

/** The subject holds only text that is known to be one line. */
export function confirmationOf(
  deal: Deal,
  ticket: Receipt<"tickets">,
  lang: Language,
): { subject: string; text: string } {
  const { offer, passengers, standIn } = deal;
  const labels = {
    en: ["Booking confirmed: ", "Flight (local times): ", "Passengers: ", "Tickets: ", "Paid: "],
    zh: ["订票成功：", "航班（当地时间）：", "乘机人：", "票号：", "已支付："],
  }[lang];
  const lines = [
    ticket.reference,
    flightIn(offer)[lang],
    passengers.map(({ name }) => name).join("; "),
    ticket.numbers?.join(", "),
    priceOf(offer.amount_minor, offer.currency),
  ].flatMap((value, place) => (value ? [labels[place] + value] : []));
  return {
    subject: `${standIn ? TAG[lang] : ""}${lines[0]} (${offer.from} → ${offer.to}, ${offer.departs.slice(0, 10)})`,
    text: [...(standIn ? [STAND_IN_NOTICE[lang]] : []), ...lines, ""].join("\n"),
  };
}
