import type { Draft, Sentence } from "../reading/draft.js";
import { allOf, either } from "../reading/fold.js";
import { aliasOf, type Fault, languageOf, payerOf, reword, say, wording } from "./finding.js";
import { IP } from "./topics.js";

const BACKGROUND = either(
  /原有|既有|已有|已经?拥有|现有|自有|固有|背景|在先|此前|先前|原先|(?:签[订署]|生效|合作)之?前|独立(?:开发|研发|完成|取得)|无关|无论是否|所拥有的|名下|上传的|业务数据/,
  /pre-?existing|background|prior to|before (?:the|this)|already own|previously|independently|unrelated|whether or not|customer (?:data|materials|content)|existing (?:intellectual|IP)/,
);
const TAKES = either(
  /(?<how>归属?于?|属于|转让给|转让予|转归|转移[给至]|让与|由)(?=[^，。；]{0,4}方)/,
  /\b(?:assigns?|assigned|transfers?|transferred|belongs?|pass(?:es)?)\b[^;]{0,220}?\bto (?:the )?|\b(?:vests? (?:\w+ ){0,3}in|property of|owned (?:\w+ )?by|becomes?) (?:the )?/,
);
const EACH_TAKING = new RegExp(TAKES, "gi");
const KEEPS = either(
  /除外|除[^，。]{0,30}外|不包[括含]|仍|各自|原(?:所有|权利)|保留|不因|不(?:发生)?转[移让]/,
  /\b(?:except|exclud|other than|retains?|keeps?\b(?! no)|remains?|respective|save for|nothing in|not (?:assign|transfer|include))/,
);
const NO_RIGHTS = either(
  /(?:不享有|不得享有|放弃|无权主张|不得主张)[^，。；]{0,6}(?:任何|一切|全部|所有)|无偿(?:转让|归)|无权使用|不(?:享有|得)使用(?:权)?[。，；]?$/,
  /\bno (?:rights?|licen[cs]e)[^.;]{0,30}(?:whatsoever|of any kind|to use)|waives? (?:any and )?all|keeps? no|for no consideration|without (?:any )?(?:further |additional )?(?:compensation|payment)/,
);
const EVERYTHING = either(/全部|一切|所有的?(?:知识产权|成果|权利)|均归|完全/, /\b(?:all|sole|exclusive)/);

/** The one side to which a sentence gives rights. */
function ownerIn(draft: Draft, text: string): number | undefined {
  const named = draft.mentions(text);
  const owners = allOf(EACH_TAKING, text).flatMap(({ index, 0: words, groups }) => {
    const owner = named.find(({ start }) => start >= index + words.length && start <= index + words.length + 2);
    return owner && (groups?.how !== "由" || /^[^，。]{0,4}(?:享有|所有|拥有|独[占享有])/.test(text.slice(owner.end)))
      ? [owner.side]
      : [];
  });
  if (owners.length > 0) return new Set(owners).size === 1 ? owners[0] : undefined;
  return named.find(({ end }) =>
    /^(?:单独|独家|独自|将)?(?:享有|拥有|取得)|^ (?:shall |will )?(?:\w+ly )?(?:owns?|be the sole)\b/.test(
      text.slice(end, end + 30),
    ),
  )?.side;
}

const LICENSED = either(/许可|使用权|享有[^，。]{0,12}使用|共[同有]/, /licen[cs]e|jointly/);
const MATERIAL = either(/成果|技术|源代码|组件|平台|权利/, /materials|tools|technology|deliverables|rights/);

const AT_FAULT = either(
  BACKGROUND,
  NO_RIGHTS,
  TAKES,
  /归|属于|转让|享有|不得再?(?:使用|主张)/,
  /\bowns?\b|belong|assigns|no licen/,
);

const isOfOwnership = ({ text, line }: Sentence): boolean =>
  IP.test(text) ||
  /pre-?existing|background (?:tech|IP)|背景技术/i.test(text) ||
  (IP.test(line.topic) && MATERIAL.test(text));

/** Whose earlier rights a sentence speaks of, if anyone's. */
function backgroundIn(draft: Draft, text: string, owner: number): "own" | "other's" | undefined {
  const found = BACKGROUND.exec(text);
  if (!found) return undefined;
  if (draft.mentions(text.slice(Math.max(0, found.index - 14), found.index + 2)).at(-1)?.side === owner) return "own";
  const reaches =
    draft.mentions(text).some(({ side }) => side !== owner) || /双方|无论|包括|includ|whether|even if/i.test(text);
  return reaches ? "other's" : undefined;
}

export function ipBalance(draft: Draft): Fault[] {
  if (draft.kind === "employment") return [];
  const owned = draft.sentences
    .filter(isOfOwnership)
    .map((sentence) => ({ sentence, owner: ownerIn(draft, sentence.text) }));
  const lines = new Set(owned.map(({ sentence }) => sentence.line));
  const beside = draft.sentences.filter(({ line }) => lines.has(line));
  const stripping = new Set(beside.filter(({ text }) => NO_RIGHTS.test(text)).map(({ line }) => line));
  const isShared =
    beside.some(({ text }) => KEEPS.test(text) || LICENSED.test(text.replace(NO_RIGHTS, ""))) ||
    new Set(owned.flatMap(({ owner }) => owner ?? [])).size > 1;
  return owned.flatMap(({ sentence, owner }): Fault[] => {
    const { text, line, span } = sentence;
    if (owner === undefined || KEEPS.test(text)) return [];
    const who = aliasOf(draft, owner);
    const fault = { rule: "fairness.ip", span, favours: owner };
    // It is usual for the side that pays to own all that it paid for. It is not usual for it to get nothing.
    const isPayer = owner === payerOf(draft);
    const language = languageOf(sentence);
    const balanced = [
      wording(draft, "background_ip", language, owner),
      ...(isPayer ? [] : [wording(draft, "licence", language)]),
    ];
    const fix = reword(sentence, balanced.join(language === "zh" ? "" : " "), AT_FAULT);
    const background = backgroundIn(draft, text, owner);
    if (background === "other's") {
      const message = say(
        `${who}连对方原有或与本合同无关的知识产权也一并取得。`,
        `${who} also takes intellectual property that the other side already had, or that has nothing to do with this contract.`,
      );
      return [{ ...fault, severity: "error", message, fix }];
    }
    const takesAll = !isShared && (stripping.has(line) || EVERYTHING.test(text));
    if (background === "own" || !(takesAll || (!isPayer && NO_RIGHTS.test(text)))) return [];
    const message = say(
      `知识产权全部归${who}，对方未保留任何权利。`,
      `All intellectual property goes to ${who}, and the other side keeps no right at all.`,
    );
    const isInOneSentence = !stripping.has(line) || NO_RIGHTS.test(text);
    return [
      {
        ...fault,
        severity: isPayer && !stripping.has(line) ? "warning" : "error",
        message,
        fix: isInOneSentence ? fix : undefined,
      },
    ];
  });
}
