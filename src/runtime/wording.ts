import type { Asked } from "../journal/events.js";

export type Language = "zh" | "en";

/** Words for a person. Given in both languages, each reader sees their own, whoever ran the loop. */
export type Wording = string | Record<Language, string>;

type Worded = Pick<Asked, "summary" | "translations">;

export function isWording(value: unknown): value is Wording {
  const { zh, en } = typeof value === "string" ? { zh: value, en: value } : ((value ?? {}) as Record<string, unknown>);
  return typeof zh === "string" && typeof en === "string" && en !== "";
}

/** A request's summary, with a remark after it, such as why the last answer was refused. */
export function worded(wording: Wording, remark?: string): Worded {
  const tail = remark === undefined ? "" : ` (${remark})`;
  if (typeof wording === "string") return { summary: wording + tail };
  return { summary: wording.en + tail, translations: { zh: wording.zh + tail } };
}

export function summaryIn({ summary, translations }: Worded, lang: Language): string {
  return translations?.[lang] ?? summary;
}

export const inLanguage = (wording: Wording, lang: Language): string =>
  typeof wording === "string" ? wording : wording[lang];

/** Words that are made the same way for each language. */
export const inBoth = (say: (lang: Language) => string): Record<Language, string> => ({ zh: say("zh"), en: say("en") });
