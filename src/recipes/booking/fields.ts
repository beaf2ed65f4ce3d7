import { timeOf, travelDateOf } from "./dates.js";
import { currencyOf, minorOf } from "./money.js";
import type { Trip } from "./trip.js";

interface Field {
  /** Its other names, in lower case with no spaces or punctuation. */
  names: string;
  /** What it must hold, for an error. */
  needs: string;
  read(text: string, currency: string | undefined): string | number | undefined;
}

const free = (names: string): Field => ({ names, needs: "text", read: (text) => text });

/** Each choice, with the other words for it. */
function oneOf(names: string, choices: Record<string, string>): Field {
  const isFor = (text: string, choice: string): boolean =>
    [choice, ...(choices[choice] as string).split("|")].includes(text.toLowerCase());
  const read = (text: string): string | undefined => Object.keys(choices).find((choice) => isFor(text, choice));
  return { names, needs: `one of ${Object.keys(choices).join(", ")}`, read };
}

const airport = (names: string): Field => ({
  names,
  needs: "an airport's code of three letters, such as PEK",
  read: (text) => (/^[a-z]{3}$/i.test(text) ? text.toUpperCase() : undefined),
});
const time = (names: string): Field => ({ names, needs: "a time of day, such as 09:30", read: timeOf });

/** A trip's fields as people write them, in a file or in an answer. */
export const FIELDS = {
  id: free("tripid trip 编号 行程编号 行程号 申请单号"),
  from: airport("origin 出发 出发地 出发机场"),
  to: airport("destination 到达 目的地 到达机场"),
  date: {
    names: "departuredate traveldate 日期 出发日期",
    needs: 'a day that can be read one way only, such as 2030-04-03 or "in 14 days"',
    read: travelDateOf,
  },
  email: free("contactemail emailaddress 邮箱 电子邮箱 联系邮箱"),
  cabin: oneOf("class cabinclass 舱位 舱等", {
    economy: "coach|经济舱",
    premium: "premium economy|premium_economy|超级经济舱",
    business: "商务舱|公务舱",
    first: "头等舱",
  }),
  currency: { names: "币种 货币", needs: "a code such as CNY or USD", read: currencyOf },
  max_price: {
    names: "budget pricelimit 预算 价格上限 最高价格",
    needs: "an amount above zero in the trip's currency, such as 1200.50",
    read: (text, currency) => currency && minorOf(text, currency),
  },
  max_price_minor: {
    names: "",
    needs: "a whole number of minor units",
    read: (text) => (/^\d{1,13}$/.test(text) ? Number(text) : undefined),
  },
  max_stops: {
    names: "stops 最多经停 最多中转 经停次数",
    needs: "a number of stops, such as 0",
    read: (text) =>
      /^(direct|non-?stop|直飞)$/i.test(text) ? 0 : /^\d([.,]0+)?$/.test(text) ? Number(text[0]) : undefined,
  },
  depart_after: time("最早起飞 最早出发"),
  arrive_before: time("最晚到达"),
  prefer: oneOf("preference 偏好", { cheapest: "最便宜|最低价", fastest: "最快", earliest: "最早" }),
  notes: free("note wishes 备注 要求"),
  payment_method: free("支付方式 付款方式"),
} satisfies Record<string, Field>;
export type FieldName = keyof typeof FIELDS;

/** Reads the fields that are given. The currency is that of `max_price`, where they name none. */
export function readFields(
  given: Partial<Record<FieldName, string>>,
  currency?: string,
): { values: Partial<Trip>; faults: string[] } {
  const values: Record<string, unknown> = {};
  const faults: string[] = [];
  for (const [name, field] of Object.entries<Field>(FIELDS)) {
    const written = given[name as FieldName];
    if (!written) continue;
    const unit = (values.currency as string | undefined) ?? currency;
    const value = field.read(field.needs === "text" ? written : written.normalize("NFKC").trim(), unit);
    const target = name === "max_price" ? "max_price_minor" : name;
    if (name === "max_price" && !unit) {
      if (!given.currency) faults.push("max_price needs a currency, such as CNY or USD");
    } else if (value === undefined) faults.push(`${name} must be ${field.needs}, not "${written.slice(0, 60)}"`);
    else if (target in values && values[target] !== value) faults.push("max_price and max_price_minor differ");
    else values[target] = value;
  }
  return { values, faults };
}
