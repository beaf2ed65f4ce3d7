// What the wording of two lines says about whether they are one paragraph. Text files and PDFs both ask.

const CJK = /[\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef]/;
const NUMBER = "[\\d一二三四五六七八九十百零〇]+";
const ITEM = new RegExp(
  [
    "\\d{1,3}(?:[.．]\\d{1,3})+[.．]?(?![\\d%‰％元万倍]|\\s*[%‰％元万倍])",
    "\\d{1,3}[.．、)）](?!\\d)",
    "\\d{1,2}\\s+(?=[A-Z])",
    `[(（](?:${NUMBER}|[a-zA-Z]{1,2}|[ivxIVX]+)[)）]`,
    "(?:[a-zA-Z]|[ivx]+|[IVX]+)[.)]\\s",
    `第\\s*${NUMBER}\\s*[条條章节節部]`,
    "[一二三四五六七八九十]+[、.．]",
    `附[件录表]\\s*${NUMBER}`,
    "(?:Article|Section|Clause|Schedule|Exhibit|Annex|Appendix|ARTICLE|SECTION|SCHEDULE|EXHIBIT|ANNEX)\\s+[\\dA-Z]",
    "WHEREAS|NOW,? THEREFORE|IN WITNESS",
    "[-*+–]\\s|\\[[ xX]\\]\\s",
  ]
    .map((pattern) => `^(?:${pattern})`)
    .join("|"),
);
const BULLET = /^[•·●○■◆▪◦□☐☑☒①-⑳]/;
const FIELD =
  /^(?:[\u4e00-\u9fff][\u4e00-\u9fff（）()/\s]{1,13}[：:]|[A-Z][\w.'’/-]*(?: [\w.'’/()-]+){0,3}:(?:\s|_|$))/;

export const isCjk = (text: string): boolean => CJK.test(text);
export const startsItem = (line: string): boolean => ITEM.test(line) || BULLET.test(line);
/** Such as `地址：` or `Title:`. */
export const startsField = (line: string): boolean =>
  FIELD.test(line) && !/^[^：:]*[（(][^)）]*[：:]/.test(line.slice(0, 16));
export const endsSentence = (line: string): boolean => /[.!?:;。！？：；]["'”’)）\]]*$/.test(line.trimEnd().slice(-8));
const startsMidSentence = (line: string): boolean => /^["“(]?\p{Ll}|^[，。、；：）》]/u.test(line) && !startsItem(line);

/** Whether a line is written as a title is: short, and in capitals. */
function isTitle(line: string): boolean {
  return line.length < 60 && !/[,，]/.test(line) && !/\p{Ll}/u.test(line) && !isCjk(line);
}

/** How the first line ends: early, at the margin, or so that the next word would not have fitted. */
export type Fill = "short" | "near" | "full";

/** Whether what looks like an item's number was only put first by the wrapping: "thirty / (30) days", "under / Section 4". */
function isReference(tail: string, next: string): boolean {
  if (isCjk(tail.slice(-1))) return /^第.{1,6}[条條]\S/.test(next) && /[同议据照按反见及和与、]$/.test(tail);
  if (/(?:Section|Clause|Article)s?$/.test(tail)) return true;
  if (/^(?:Section|Article|Clause|Exhibit|Schedule|Annex|Appendix) /.test(next)) return /[\p{Ll},]$/u.test(tail);
  return /\b(?!and$|or$)\p{Ll}+$/u.test(tail) && !/^\S+\s+\p{Lu}/u.test(next);
}

export function continues(line: string, next: string, fill: Fill): boolean {
  const tail = line.trimEnd().slice(-40);
  const finished = endsSentence(tail) || /;\s*(?:and|or|and\/or)$/.test(tail);
  if (/^[，。、；：）》]/.test(next) && fill !== "short") return true;
  if (startsMidSentence(next) && !/^\S+:|^\S+@|^www\./.test(next))
    return fill !== "short" || (!finished && !startsField(line) && line.length >= 25);
  if (fill === "short" || BULLET.test(next) || /_{3}$/.test(tail)) return false;
  if (startsItem(next)) return !finished && fill === "full" && isReference(tail, next);
  if (startsField(next) && (finished || startsField(line))) return false;
  if (!finished) return !isTitle(line) || isTitle(next);
  return fill === "full" && !/[:：]$/.test(tail);
}

/** Whether a sentence goes on after a page break, or after an empty line. */
export function resumes(line: string, next: string): boolean {
  if (endsSentence(line) || line.length < (isCjk(line) ? 16 : 40)) return false;
  return (
    startsMidSentence(next) ||
    (!startsItem(next) && !startsField(next) && !startsField(line) && !isTitle(next) && !isTitle(line))
  );
}

/** What stands where a line was broken. */
export function joiner(line: string, next: string): string {
  const [last, first] = [line.slice(-1), next.charAt(0)];
  if (isCjk(last) || isCjk(first)) return "";
  if (/[“”]/.test(last + first) && isCjk(line.slice(-2) + next.slice(0, 2))) return "";
  return /\S[-‐/]$/.test(line.slice(-2)) && !/^(?:and|or)\b/.test(next) ? "" : " ";
}

/** Says that it is a page number, as a bare number does not. */
export const isPageMark = (line: string): boolean =>
  line.length < 40 &&
  /^(?:[-–—]\s*(?:\d{1,4}|[ivx]+)\s*[-–—]|page\s+\d+(?:\s*(?:of|\/)\s*\d+)?|(?:共\s*\d+\s*页[\s,，/]*)?第\s*\d+\s*[页頁](?:[\s,，/]*共\s*\d+\s*[页頁])?|<PAGE>\s*\d*)$/i.test(
    line,
  );
