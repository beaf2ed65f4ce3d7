import type { Block } from "../../../documents.js";
import { either } from "./fold.js";

export interface Heading {
  title: string;
  /** Where the clause's own text begins, which is the paragraph's length if it has none. */
  end: number;
  /** 1 for a clause, and more for its parts. */
  level: number;
}

const HAN_COUNT = String.raw`[\d一二三四五六七八九十百零壹贰叁肆伍陆柒捌玖拾]{1,5}`;
const NUMBERINGS: readonly (readonly [RegExp, number])[] = [
  [new RegExp(`^第 ?${HAN_COUNT} ?[条章节](?!所|的|中|第|[约规]定|[、和及至]第)[ :、.]*`), 1],
  [/^(?:Article|Section|Clause) [\dIVX]+(?!\.?\d)[ .:-]*/i, 1],
  [/^[一二三四五六七八九十]{1,3}[、.] */, 1],
  [/^\d{1,3}(?:\.\d{1,3})+[.、]? */, 3],
  [/^\d{1,3}(?:[.、)](?!\d) *| +(?=[A-Z]|[一-龥]{2,12} *$))/, 2],
  [/^\((?:\d{1,2}|[a-z]{1,3}|[一二三四五六七八九十]{1,3})\) */, 4],
];
const NAMED = either(
  /^(?:附件|附录|附表|签署页|使用说明|填写说明|特别提示|风险提示)/,
  /^(?:违约责任|争议解决|知识产权|保密条款|保密义务|付款方式|合同金额|合同价款|不可抗力)[: ]*$/,
  /^(?:Schedule|Exhibit|Annex|Appendix) [A-Z\d]{1,2}\b(?!\.\d)/,
);

/** A typed number or letter at the start of a paragraph. */
export function numberingOf(text: string): { length: number; level: number } | undefined {
  for (const [pattern, level] of NUMBERINGS) {
    const found = pattern.exec(text);
    if (found) return { length: found[0].length, level };
  }
  return undefined;
}

function isTitle(words: string): boolean {
  if (/\p{Script=Han}/u.test(words)) return words.length <= 20 && !/[，,。；;]|应|不得|有权|\d[%元日天]/.test(words);
  const long = words.split(" ").filter((word) => word.length > 3);
  return (
    /^[A-Z]/.test(words) && long.length <= 7 && !/\b(?:shall|will|must|may|is|are|means|has|pays?)\b|\d/.test(words)
  );
}

/** The title that a folded paragraph is, or begins with. */
export function headingOf(text: string, block: Block): Heading | undefined {
  if (block.cell) return undefined;
  const from = text.length - text.trimStart().length;
  const typed = numberingOf(text.slice(from));
  const level = typed?.level ?? (block.label ? (numberingOf(`${block.label} A`)?.level ?? 4) : undefined);
  const start = from + (typed?.length ?? 0);
  const rest = text.slice(start).trimEnd();
  if ((block.heading && rest.length < 80) || (NAMED.test(rest) && rest.length < 40))
    return { title: rest, end: text.length, level: level ?? ((block.heading ?? 0) > 2 ? 2 : 1) };
  const [lead = "", title = "", stop = ""] =
    /^(.{1,70}?)(:|[.。](?= |$)|(?<=\p{Script=Han}) (?=\p{Script=Han}{6})|$) */u.exec(rest) ?? [];
  const isBare = level === undefined && stop === "" && /^[A-Z][A-Za-z &/,'-]+$/.test(title);
  if (
    isTitle(title) &&
    (level !== undefined || isBare) &&
    !(stop === " " && (level ?? 0) > 2) &&
    !(stop === "。" && (level !== 1 || title.length > 8))
  )
    return { title, end: start + lead.length, level: level ?? 2 };
  return level !== undefined && level <= 3 ? { title: "", end: start, level } : undefined;
}

/** Notes to the reader of a form, which bind nobody. */
export const ASIDE = /^(?:使用说明|填写说明|特别提示|风险提示|目 *录|Table of Contents)$/i;
export const ANNEX = /^(?:附件|附录|附表|Schedule|Exhibit|Annex|Appendix)/i;

const SIGNING = either(
  /\([^()]{0,10}(?:签字|签名|盖章|签章|公章|合同专用章)[^()]{0,8}\)|(?:签字|签名|盖章|签章|公章|签署人|[/、]签署)处? ?[:_]|(?:^|\s{2})(?:[甲乙丙]方|公司|单位|(?:法定|授权|委托)?代[表理]人?|或|[/、]|签字|签名)*(?:签字|签名|盖章|签章|公章)处?$/,
  /^By ?:|\bBy ?: *(?:_|\/s\/|\[|$)|\bSignature(?: of [\w ]{1,30})? ?(?::|_|$)|\/s\/|^(?:Signed|Executed)(?: ?:| by| for| on behalf| as a deed)|^For and on behalf of|\bAuthori[sz]ed Signatory/,
);

/** A line on which someone signs, and not a sentence about signing. */
export function isSigningLine(text: string): boolean {
  return (
    text.length < 300 && SIGNING.test(text.trim()) && !/生效|之日|视为|应当?[^:]{4}|须|\bshall\b|\bmay be\b/.test(text)
  );
}

export const CLOSING = either(
  /以下无正文|下接签署页|签署页.{0,2}无正文|本页无正文/,
  /^IN WITNESS|signature page follows|^Agreed to and/,
);

export const CONTRACT_WORD =
  /合同|协议|合约|契约|\b(?:agreement|contract|terms|lease|licen[cs]e|m?nda|statement of work|purchase order)\b/i;
