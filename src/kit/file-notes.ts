import { WARNING_TRANSLATIONS } from "../documents/translations.js";
import type { Language } from "../runtime/wording.js";
import { translate } from "../sources/translate.js";

/** A warning or a refusal from the readers of documents and tables, in a language. What is not known stays in English. */
export const translateFileNote = (note: string, lang: Language): string => translate(note, lang, WARNING_TRANSLATIONS);
