import { useSyncExternalStore } from "react";
import { remembered } from "../remembered.js";
import { en, type Words } from "./en.js";
import { type Formats, formatsFor } from "./formats.js";
import { zh } from "./zh.js";

export type Language = "en" | "zh";

export const chosenLanguage = remembered("language");

export const language = (): Language => (/^zh/i.test(chosenLanguage.get() ?? navigator.language) ? "zh" : "en");

const english = /^en/i.test(navigator.language) ? navigator.language : "en";
const ALL = {
  en: { ...en, show: formatsFor(english, en.common.justNow) },
  zh: { ...zh, show: formatsFor("zh-CN", zh.common.justNow) },
};

export type Wording = Words & { show: Formats };

export const useLanguage = (): Language => useSyncExternalStore(chosenLanguage.subscribe, language);
export const useWords = (): Wording => ALL[useLanguage()];
