import type { Block } from "../../../documents.js";
import { allOf, fold, leadUpTo } from "./fold.js";
import type { Range } from "./quantities.js";

export interface Blank extends Range {
  /** What a placeholder calls itself: `{{price}}`. */
  name?: string;
}

export interface Box extends Range {
  ticked: boolean;
}

/** Stands for a blank in the text that rules read. */
export const GAP = "▢";

const BOX =
  /\{\{ ?[☐□][^{}]{0,60}\}\}|[☐□◻⬜]|\[ {1,6}\]|\( {2,6}\)|(?<tick>[☑☒■✓✔√]|\[ {0,2}[xX] {0,2}\]|\( {1,2}[xX] {1,2}\))/g;

export function boxesIn(text: string): Box[] {
  return allOf(BOX, text)
    .filter(({ index }) => !/打$/.test(text.slice(index - 1, index)) && !text.startsWith("部分", index + 1))
    .map(({ index, 0: mark, groups }) => ({ start: index, end: index + mark.length, ticked: Boolean(groups?.tick) }));
}

const HAN = String.raw`\p{Script=Han}`;
const NUMERAL = "[零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟半]";
const FIELD =
  "(?:名称|姓名|号码|代码|识别号|地 {0,4}址|住所地?|代表人?|负责人|代理人|联系人|联系方式|电 {0,4}话|传真|编码|邮编|邮箱|[账帐] {0,4}号|户 {0,4}名|开户行|银行|编号|日期|时间|地点|总价|金额|大写|小写)";
const ENGLISH_FIELD = String.raw`\b(?:Address|ADD|Tel(?: No\.)?|Fax(?: No\.)?|E-?mail|Contract No\.?|Account(?: No\.?| [Nn]umber)|Price)`;

const MARKED = [
  String.raw`\{\{(?![☐□])(?<double>[^{}]{0,60})\}\}`,
  String.raw`\{(?<single>[\w${HAN} .-]{1,60})\}`,
  String.raw`(?<![_\d${HAN}]_|_)(?<line>_{2,})(?!_)|(?<=[\d${HAN}])(?<after>_{2,})(?!_)`,
  String.raw`(?<![A-Za-z\d]|(?:Article|ARTICLE|Section|Part|Schedule) )(?:[xX]{2,}|×{2,})(?![A-Za-z])|(?<=\d)[xX]{2,}(?![A-Za-z])`,
  String.raw`(?<=[${HAN}:] ?)[xX×](?= ?(?:[元年月日天%]|万元|个))|(?<![*\[])\*{2,}(?![*\]])(?= ?(?:[元年月日天%万个]|公司|有限))`,
  String.raw`【 *】|\[(?: {7,}|[●•·_.…]+|)\]|(?<!\[)[●•](?=[ ,.)]*(?:days|%|元))|\.{6,}(?![. ]*\d+$)`,
  String.raw`\[(?!Drafting|Note|Signature|Remainder|Reserved|Intentionally|Redacted|REDACTED|sic\])(?<bracket>(?:[Ii]nsert|[Ee]nter|[Ff]ill in|[Dd]escribe) [^\[\]]{1,200}|[A-Z][A-Za-z' /]{2,40}|(?:name|date|amount|number|address|price)[a-z ]{0,30})\]`,
  String.raw`[【\[<(](?<prompt>请?(?:填写|填入|输入|待填|待补充)[^【】\[\]<>()]{0,20})[】>\]]|[【\[](?<noun>[${HAN}]{0,8}(?:名称|姓名|金额|日期|地址|天数|全称|待[${HAN}]{1,4}))[】\]]`,
  String.raw`\bTB[DCA]\b|(?<=(?::|\bis|\bbe|\bare) )[Tt]o be (?:determined|confirmed|agreed|advised)(?=[.,;]|$)|(?<![${HAN}](?<![为价额款间期式]))\(?(?:待定|待填写?|待补充|待确[认定])\)?(?=[。，；,;) ]|$)`,
];

/** Where a form that lost its lines has only space left. */
const SPACES = [
  `(?<=[${HAN}:，,、(¥])(?<!${NUMERAL}) +(?=个(?:工作日|自然日|月)|[日天][内前]|工作日内|[%‰]|种方式|份[，。,]|万?元[整。，,；;()]|万?元$|年 +月)`,
  String.raw`(?<=[^\d] 年|^年| 年 {1,9}月) +(?=[月日])(?<![\d] 年 +|\d 月 +)`,
  `(?<=第) +(?=[种项])|(?<=[向由交]) +(?=人民法院|仲裁委员会)`,
  String.raw`(?<=[:为如至]) +(?=[。；;，)]|\((?:大写|小写|姓名|可?填写))|(?<=[为:])(?=。)(?<![行作认视]为)`,
  String.raw`(?<=\b(?:on|from|of|at|is|within)) +(?=[,.](?: |$))|(?<=\bwithin) {2,}(?=days)|(?<=[$£€]) +(?=[,.(]|$)`,
  `(?<=${FIELD}:) +(?=[${HAN}]{1,8}:)|(?<=${ENGLISH_FIELD} ?:) +(?=${ENGLISH_FIELD} ?:)`,
];
const BLANK = new RegExp([...MARKED, ...SPACES].join("|"), "gu");
const OPEN_LABEL = new RegExp(`(?:${FIELD}|${ENGLISH_FIELD}) ?: *$`, "u");

/** Underscores on both sides of a value are the line that it was written on. */
const WRITTEN_ON = /_+ ?[\d,.]+ ?_+|_+ ?(?![年月日])[\p{Script=Han}]{4,30}(?:公司|银行|法院|委员会|元整) ?_+/gu;

function blanksIn(text: string, underlined: readonly (readonly [number, number])[], valueFollows: boolean): Blank[] {
  const bare = text.includes("_") ? text.replace(WRITTEN_ON, (written) => written.replaceAll("_", "·")) : text;
  const blanks: Blank[] = [];
  for (const { index, 0: mark, groups = {} } of allOf(BLANK, bare)) {
    const name = groups.double ?? groups.single ?? groups.bracket ?? groups.prompt ?? groups.noun;
    blanks.push({ start: index, end: index + mark.length, name: name?.trim() });
  }
  for (const [start, end] of underlined) {
    const padsValue = underlined.some(([from, to]) =>
      from > end && from - end <= 40
        ? isValue(text, end, from)
        : to < start && start - to <= 40 && isValue(text, to, start),
    );
    const touchesValue = /\d$/.test(text.slice(0, start)) || /^\d/.test(text.slice(end));
    if (!padsValue && !touchesValue && !blanks.some((blank) => blank.start <= end && start <= blank.end))
      blanks.push({ start, end });
  }
  const end = text.trimEnd().length;
  if (!valueFollows && OPEN_LABEL.test(text.slice(-40)) && !blanks.some((blank) => blank.end >= end))
    blanks.push({ start: end, end: text.length });
  return blanks;
}

/** What Word shows in an empty content control, which stays when the text is copied out or printed. */
const PROMPT =
  /(?:单击或点击|单击|点击)此处输入(?:文字|文本|日期)。?|按一下(?:或點選)?這裡以输入(?:文字|日期)。?|选择一项。(?<=(?:^|[: ])选择一项。)|Click (?:or tap )?(?:here )?to enter (?:text|a date)\.?|Choose an item\./g;

function promptsIn(text: string, { placeholders = [] }: Block): Blank[] {
  const usual = allOf(PROMPT, text).map(({ index, 0: prompt }) => ({ start: index, end: index + prompt.length }));
  const own = placeholders
    .map(([start, end]) => ({ start, end, name: text.slice(start, end).replace(/^[\s[{【_]+|[\s\]}】_.。]+$/g, "") }))
    .filter(
      ({ start, end, name }) => !/^[☐☑☒□]$/.test(name) && !usual.some((each) => each.start < end && start < each.end),
    );
  return [...usual, ...own];
}

/**
 * A paragraph's folded text, and the places in it that wait for a value. A control's prompt is struck out with a line,
 * so that no rule takes its words for terms or its full stop for the end of a sentence.
 * `valueFollows`: the next cell or paragraph may hold the value.
 */
export function withBlanks(block: Block, valueFollows: boolean): { text: string; blanks: Blank[] } {
  const folded = fold(block.text);
  const prompts = promptsIn(folded, block);
  const text = prompts.reduce(
    (left, { start, end }) => left.slice(0, start) + "_".repeat(end - start) + left.slice(end),
    folded,
  );
  const others = blanksIn(text, block.underlined ?? [], valueFollows).filter(
    ({ start, end }) => !prompts.some((prompt) => prompt.start <= end && start <= prompt.end),
  );
  return { text, blanks: [...others, ...prompts].sort((a, b) => a.start - b.start) };
}

const isValue = (text: string, start: number, end: number): boolean =>
  !/[:，。；,;]|^[年月日]$/.test(text.slice(start, end)) &&
  /\d|公司|银行|元整|[市区路]|Ltd|Inc|LLC/.test(text.slice(start, end));

/** The words that lead up to a place, back to the last punctuation: the label of a blank. */
export function labelBefore(text: string, at: number): string {
  const lead = leadUpTo(text, at, 60).replace(/[\s:(¥$]+$/, "");
  return /[^。；;，,}_]*$/.exec(lead)?.[0].trim() ?? "";
}
