import type { Language } from "../../index.js";
import { dateOf } from "./dates.js";
import { Address, type Passenger } from "./protocol.js";
import type { Trip } from "./trip.js";

/** Who flies, and where the confirmation goes. */
export interface Party {
  passengers: Passenger[];
  email: string;
}

/** The details as one flat record, named as an answer names them: `name_1`, `document_2`, `email`. */
export type Details = Record<string, string | undefined>;
export type Faults = Record<string, Record<Language, string>>;

const MISSING = { en: "is missing", zh: "未填写" };
const NOT_A = {
  name: { en: "is not a full name in letters", zh: "不是有效的姓名" },
  birth_date: { en: "is not a past date as YYYY-MM-DD", zh: "不是有效的出生日期（YYYY-MM-DD）" },
  document: { en: "is not a passport or ID number", zh: "不是有效的护照或身份证号码" },
  email: { en: "is not one e-mail address", zh: "不是单个有效的邮箱地址" },
};
const TWICE = { en: "is that of an earlier passenger", zh: "与前面的乘机人重复" };
const DISAGREES = { en: "differs from the one in the ID number", zh: "与身份证号码中的不一致" };

/** A Chinese resident ID holds the date of birth and a check digit (ISO 7064, MOD 11-2). */
const RESIDENT_ID = /^\d{6}(\d{8})\d{3}[\dX]$/;
const checksOut = (id: string): boolean =>
  [...id].reduce((sum, digit) => (2 * sum + (digit === "X" ? 10 : Number(digit))) % 11, 0) === 1;

const READERS: Record<keyof typeof NOT_A, (text: string, today: string) => string | undefined> = {
  name: (text) => (/^\p{L}[\p{L}\p{M} .,'’·・/-]{1,99}$/u.test(text) ? text.replace(/ +/g, " ") : undefined),
  birth_date(text, today) {
    const date = dateOf(text);
    return date && date <= today ? date : undefined;
  },
  document(text) {
    const number = text.toUpperCase().replace(/[ -]/g, "");
    const sound = /^(?=.*\d)[A-Z\d()]{5,30}$/.test(number) && (!RESIDENT_ID.test(number) || checksOut(number));
    return sound ? number : undefined;
  },
  email: (text) => Address.safeParse(text).data,
};

export function detailsOf({ passengers, email }: Pick<Trip, "passengers" | "email">): Details {
  const fields = passengers.flatMap((passenger, place) =>
    (["name", "birth_date", "document"] as const).map((field) => [`${field}_${place + 1}`, passenger[field]]),
  );
  return { ...Object.fromEntries(fields), email };
}

/** Gives the party, which is whole only if there are no faults. */
export function checkDetails(details: Details, count: number, today: string): { party: Party; faults: Faults } {
  const faults: Faults = {};
  const read = (field: keyof typeof NOT_A, name: string, implied?: string): string => {
    const text = details[name]?.normalize("NFKC").trim() || implied;
    const value = text && READERS[field](text, today);
    if (!value) faults[name] = text ? NOT_A[field] : MISSING;
    return value ?? "";
  };
  const passengers: Passenger[] = [];
  for (let number = 1; number <= count; number++) {
    const [name, document] = [read("name", `name_${number}`), read("document", `document_${number}`)];
    const born = RESIDENT_ID.exec(document)?.[1];
    const birth_date = read("birth_date", `birth_date_${number}`, born);
    if (born && birth_date && birth_date !== dateOf(born)) faults[`birth_date_${number}`] = DISAGREES;
    if (document && passengers.some((earlier) => earlier.document === document)) faults[`document_${number}`] = TWICE;
    passengers.push({ name, birth_date, document });
  }
  return { party: { passengers, email: read("email", "email") }, faults };
}
