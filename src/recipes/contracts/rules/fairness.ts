import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { periodsIn } from "../reading/quantities.js";
import {
  aliasOf,
  clauseAt,
  type Fault,
  type Fix,
  follow,
  languageOf,
  otherThan,
  payerOf,
  reword,
  say,
  wording,
} from "./finding.js";
import { liableIn, MUTUAL, type Penalty, penaltiesOf } from "./penalties.js";
import { totalsOf } from "./prices.js";
import { BREACH, IP, isPenalty, PAY, PAYMENT_TOPIC, PENALTY } from "./topics.js";

const ONE_SIDED = "fairness.one-sided-penalty";
const EXEMPT = either(
  /(?:不|无[需须]|毋须|免于?|概不|均不|不予)(?:向.方)?(?:承担|支付|负)[^，。；]{0,6}(?:违约责任|违约金|责任|滞纳金|利息)|免责|不(?:视为|构成)违约|不得(?:向.方)?(?:主张|要求|追究)[^，。；]{0,8}(?:违约|赔偿|利息)/,
  /\b(?:no|not|never)\b[^.;]{0,40}\b(?:liab\w+|penalt\w+|interest|damages)|\b(?:no|without) (?:penalty|interest|liability)/,
);
const EXCUSED = either(
  /不可抗力|原因|导致|造成|致使|因[甲乙第]|由于|顺延|间接|除外|宽限|日内的/,
  /force majeure|caused by|due to|beyond|result|indirect|consequential|to the extent|disputed|unless|except|warrant|\bexceed/,
);
const OWN_BREACH = either(
  /^[^，。；]{0,4}(?:逾期|迟延|延迟|延期|违约|违反|未按|拖欠)/,
  /^[^.;]{0,90}\b(?:late (?:payment|delivery)|pays late|delivers late|its (?:own )?(?:breach|delay)|any (?:breach|delay)|fails to (?:pay|deliver)|delay in|is late)/,
);
const RECIPROCAL = either(
  /同等(?:标准|比例|的?违约)|同样(?:标准|适用)|对等|相同(?:标准|比例)|同一标准|参照[^，。]{0,8}执行/,
  /on the same (?:terms|basis)|(?:at the same|an? (?:equal|equivalent|like)) (?:\w+ )?(?:rate|penalty|sum|amount)|applies equally|reciprocal|vice versa/,
);

function exemptions(draft: Draft): Fault[] {
  return draft.sentences.flatMap((sentence): Fault[] => {
    const { text } = sentence;
    if (!EXEMPT.test(text) || EXCUSED.test(text) || MUTUAL.test(text) || /neither|互不/i.test(text)) return [];
    const named = draft.mentions(text);
    const at = EXEMPT.exec(text)?.index ?? 0;
    const breaker = named.findLast(
      ({ end }) => end <= at + 40 && OWN_BREACH.test(text.slice(end)) && (end <= at || languageOf(sentence) === "en"),
    );
    const isBarred = text.startsWith("不得", at);
    const freed = isBarred ? breaker : (named.findLast(({ start }) => start <= at + 1) ?? breaker);
    if (!breaker || freed?.side !== breaker.side || /有权|\bmay\b|解除|terminat/.test(text.slice(0, at))) return [];
    const who = aliasOf(draft, breaker.side);
    const isWhole = sentence.rates.length + sentence.money.length === 0;
    return [
      {
        rule: ONE_SIDED,
        severity: "error",
        span: sentence.span,
        message: say(`${who}违约却不承担责任。`, `${who} is freed from liability for its own breach.`),
        fix: isWhole ? [reword(sentence, wording(draft, "liable", languageOf(sentence), breaker.side))] : undefined,
        favours: breaker.side,
      },
    ];
  });
}

const isPaymentInterest = ({ sentence, everyDays = 0 }: Penalty): boolean =>
  everyDays >= 30 ||
  (languageOf(sentence) === "en" &&
    /interest|late (?:payment|fee|charge)|overdue/i.test(sentence.text) &&
    !/liquidated|penalt/i.test(sentence.text));

/** Whether the side without a figure still pays for its breach: by a credit, or by another clause's terms. */
function answersOtherwise(draft: Draft, side: number): boolean {
  return draft.sentences.some((sentence) => {
    const { text, line } = sentence;
    const isUnder = PENALTY.test(text) || /违约/.test(line.topic);
    if (RECIPROCAL.test(text) && (isUnder || BREACH.test(text))) return true;
    const pays =
      /按(?:照)?(?:本合同)?(?:第.{1,5}条|附件)|双倍返还|▢|service credits?/i.test(text) ||
      (PENALTY.test(text) &&
        /支付|承担|\bpay\b/.test(text) &&
        !EXEMPT.test(text) &&
        !/不足|不影响|不免除|扣除/.test(text));
    return (isUnder || /service credits?/i.test(text)) && pays && BREACH.test(text) && liableIn(draft, text) === side;
  });
}

function unequal(draft: Draft, penalties: readonly Penalty[]): Fault[] {
  const price = totalsOf(draft)[0]?.minor;
  const sizeOf = ({ percent, minor = 0, everyDays = 1 }: Penalty): number =>
    (percent ?? (price ? (100 * minor) / price : minor)) / everyDays;
  const sorts = [
    ({ everyDays }: Penalty) => everyDays !== undefined,
    ({ everyDays, isCap }: Penalty) => !everyDays && !isCap,
    ({ isCap }: Penalty) => isCap,
  ];
  return sorts.flatMap((isSort): Fault[] => {
    const [first, second] = [0, 1].map(
      (side) =>
        penalties
          .filter((each) => each.payer === side && isSort(each) && !each.onPart)
          .sort((a, b) => sizeOf(b) - sizeOf(a))[0],
    );
    if (!first || !second || (!price && (first.percent === undefined) !== (second.percent === undefined))) return [];
    const [high, low] = sizeOf(first) > sizeOf(second) ? [first, second] : [second, first];
    if (sizeOf(high) <= sizeOf(low) * draft.playbook.limits.penalty_ratio + 1e-9) return [];
    const [dear, cheap] = [high, low].map((each) => quoteOf(draft, each.sentence.locate(each)));
    const [payer, gainer] = [aliasOf(draft, high.payer as number), aliasOf(draft, low.payer as number)];
    const isAlike =
      high.percent !== undefined &&
      low.percent !== undefined &&
      high.everyDays === low.everyDays &&
      !high.multiple &&
      !low.multiple &&
      high.sentence.money.length === 0;
    return [
      {
        rule: ONE_SIDED,
        severity: "error",
        span: high.sentence.span,
        subject: dear,
        related: [low.sentence.line.index],
        message: say(
          `违约金不对等：${payer}为 ${dear}，${gainer}为 ${cheap}。`,
          `The penalties are unequal: ${dear} for ${payer}, ${cheap} for ${gainer}.`,
        ),
        fix: isAlike ? [{ span: high.sentence.locate(high), text: cheap as string }] : undefined,
        favours: low.payer as number,
      },
    ];
  });
}

export function oneSidedPenalty(draft: Draft): Fault[] {
  const exempt = exemptions(draft);
  // Under an NDA either side may be the one that receives, and under an employment contract the law sets the rest.
  const penalties = penaltiesOf(draft).filter(
    ({ sentence }) =>
      draft.kind !== "nda" || !/接[收受]方|披露方|receiving|recipient|disclos(?:er|ing)/i.test(sentence.text),
  );
  const charged = penalties.filter(
    ({ isCap, payer, sentence }) => !isCap && (payer !== undefined || !sentence.line.row),
  );
  const payers = new Set(charged.map(({ payer }) => payer));
  const [only] = payers;
  if (payers.size !== 1 || typeof only !== "number") return [...exempt, ...unequal(draft, penalties)];
  const other = otherThan(only);
  if (exempt.length > 0 || answersOtherwise(draft, other)) return exempt;
  const { sentence } = charged[0] as Penalty;
  const last = draft.sentences.findLast(({ line }) => line === (charged.at(-1) as Penalty).sentence.line) as Sentence;
  const isOneWay =
    draft.kind === "nda" &&
    !draft.sentences.some(({ text }) => /双方[^。]{0,30}保密|双向|互为|mutual|each party/i.test(text));
  const [bound, free] = [aliasOf(draft, only), aliasOf(draft, other)];
  return [
    {
      rule: ONE_SIDED,
      severity:
        charged.every(isPaymentInterest) || isOneWay || ["loan", "employment"].includes(draft.kind)
          ? "warning"
          : "error",
      span: sentence.span,
      related: [last.line.index],
      message: say(
        `只有${bound}须支付违约金，${free}违约则没有。`,
        `Only ${bound} pays a penalty. ${free} pays none for its own breach.`,
      ),
      fix: [follow(last, wording(draft, "mirror", languageOf(last), only))],
      favours: other,
    },
  ];
}

const UP_FRONT = either(
  /签[订署约字]|生效|预付|首付|定金|(?:发货|交货|交付|开工|服务开始|启动|开始[^，。]{0,4})之?前|款到/,
  /in advance|up-?front|(?:on|upon|at|of|after|from|following) (?:the )?(?:date of )?(?:sign|execution|effective date)|(?:before|prior to) (?:any |the )?(?:\w+ ){0,3}(?:deliver|ship|work|commenc|start|begin|perform)|prepa/,
);
const LATER = either(
  /(?:验收|交付|交货|到货|完成|完工|上线|收货)[^，。前]{0,8}[后起]|验收单|验收报告/,
  /(?:after|upon|on|of|following) (?:final |the |successful )?(?:acceptance|delivery|completion)|letter of credit|\bL\/C/,
);
const IN_FULL = either(
  /全额|全款|全部(?:合同|的)?(?:价款|款项|费用|货款|服务费|金额|报酬|开发费)|一次性?(?:向.{2,4})?(?:付清|支付|预付|结清)|付清/,
  /\bin full\b|\b(?:full|entire|whole|total) (?:contract |purchase )?(?:price|fees?|amount|payment|sum)|\ball (?:of the )?fees/,
);
const AT_WILL: readonly (readonly [RegExp, "payer" | "provider"])[] = [
  [
    either(
      /(?:付款|支付|结算)[^，。；]{0,10}由.{1,4}方(?:自行|单方面?|另行|视[^，。]{0,10}|根据[^，。]{0,12})?(?:决定|确定|安排)|(?:自行|单方面?)(?:决定|确定)[^，。；]{0,8}(?:付款|支付)|(?:视|根据)[^，。；]{0,8}(?:资金|财务|经营|预算)[^，。；]{0,8}(?:支付|付款|安排)|(?:随时|任意|无条件|无需理由|无需说明理由|任何理由)[^，。；不]{0,8}(?:拒付|拒绝(?:支付|付款)|扣[减除留]|延[期迟](?:支付|付款)|暂停(?:支付|付款))|背靠背|(?:收到|取得)[^，。；]{0,6}(?:业主|最终用户|最终客户|终端客户|第三方|上游|其客户|财政)[^，。；]{0,12}(?:款|资金)[^，。；]{0,6}(?:后|前提|条件)/,
      /\b(?:withhold|defer|delay|reduce|refuse|suspend)[^.;]{0,40}(?:payment|fees?|amount)[^.;]{0,60}(?:sole discretion|any (?:or no )?reason|without (?:cause|reason))|sole discretion[^.;]{0,40}\b(?:withhold|defer|whether[^.;]{0,12} to pay|when to pay)|\b(?:pay|paid|payment)\b[^.;]{0,60}(?:sole discretion|of its (?:own )?choosing|sees fit|funds (?:are available|permit))|pay[- ](?:when|if)[- ]paid|\bonly (?:if|after|when|once)[^.;]{0,50}(?:been paid|receive[sd]? (?:payment|funds))[^.;]{0,20}(?:by|from) (?:its|the end)/,
    ),
    "payer",
  ],
  [
    either(
      /(?:单方面?|随时|自行)(?:调整|提高|上调|变更)[^，。；]{0,6}(?:价格|费用|服务费|单价|价款)|(?:无论|不论|任何情况|任何原因|即使)[^。；]{0,30}(?:[不概]予?退(?:还|款|回)|不退)/,
      /\b(?:increase|raise|change|adjust)[^.;]{0,20}\b(?:prices?|fees?)[^.;]{0,50}(?:sole discretion|without (?:prior )?(?:notice|consent))|(?:non-?refundable|no refund)[^.;]{0,50}(?:even if|under any circumstances|regardless)/,
    ),
    "provider",
  ],
];

function advance(draft: Draft, sentence: Sentence, price: number | undefined): number | undefined {
  const { text, rates, money, line } = sentence;
  const context = line.row ? line.row.map((cell) => cell.text).join(" ") : text;
  if (
    /每[月年季]|按[月年季]|annual|month|quarter|退还|返还|refund|保证金|押金|保函|insur/i.test(context) ||
    ["lease", "loan", "licence"].includes(draft.kind)
  )
    return undefined;
  const figures = [
    ...rates,
    ...(price && rates.length === 0 ? money.map((each) => ({ ...each, percent: (100 * each.minor) / price })) : []),
  ];
  const shares = figures.filter(({ start, end }, index) => {
    const own = line.row ? context : text.slice(index === 0 ? 0 : clauseAt(text, start).start, clauseAt(text, end).end);
    return (
      UP_FRONT.test(own) &&
      !LATER.test(own) &&
      !/税|VAT|\btax/.test(text.slice(Math.max(0, start - 4), end + 5)) &&
      (line.row || PAY.test(own) || rates.length > 0)
    );
  });
  if (shares.length > 0) return Math.max(...shares.map(({ percent }) => percent));
  const isWhole =
    figures.length === 0 &&
    IN_FULL.test(text) &&
    UP_FRONT.test(text) &&
    !LATER.test(text) &&
    PAY.test(text) &&
    !/余款|尾款|剩余|balance|remain|▢|知识产权|所有权|title/i.test(text);
  return isWhole ? 100 : undefined;
}

export function paymentBalance(draft: Draft): Fault[] {
  const { limits, terms } = draft.playbook;
  const payer = payerOf(draft);
  const price = totalsOf(draft)[0]?.minor;
  const about = draft.sentences.filter(
    (sentence) =>
      (PAY.test(sentence.text) ||
        PAYMENT_TOPIC.test(sentence.line.topic) ||
        /价格|费用|拒付|退|price|fees|refund/i.test(sentence.text)) &&
      !isPenalty(sentence),
  );
  const isAlone = about.filter(({ rates }) => rates.length > 0).length <= 1;
  return about.flatMap((sentence): Fault[] => {
    const { text } = sentence;
    const language = languageOf(sentence);
    const fault = (message: Fault["message"], favours: number, fix?: Fix): Fault[] => [
      { rule: "fairness.payment", severity: "error", span: sentence.span, message, favours, fix: fix && [fix] },
    ];
    const isBare = sentence.money.length === 0 && !sentence.line.row;
    const [pattern, gainer] = AT_WILL.find(([each]) => each.test(text)) ?? [];
    if (
      pattern &&
      !/不得|无权|\b(?:not|neither|no right)\b/.test(text.slice(0, pattern.exec(text)?.index).slice(-24))
    ) {
      const side = gainer === "payer" ? payer : otherThan(payer);
      const message = say(
        `付款与否、何时付款或金额多少取决于${aliasOf(draft, side)}一方。`,
        `Whether, when or how much is paid rests with ${aliasOf(draft, side)} alone.`,
      );
      return fault(
        message,
        side,
        gainer === "payer" && isBare && sentence.rates.length === 0
          ? reword(sentence, wording(draft, "due", language))
          : undefined,
      );
    }
    if (!PAY.test(text) && !(PAYMENT_TOPIC.test(sentence.line.topic) && sentence.rates.length > 0)) return [];
    const share = advance(draft, sentence, price);
    if (share !== undefined && share > limits.advance_percent && share <= 100) {
      const message = say(
        `交付之前须先付 ${Math.round(share)}% 的价款，超过 ${limits.advance_percent}% 的内部上限。`,
        `${Math.round(share)}% of the price is due before anything is delivered, above the house limit of ${limits.advance_percent}%.`,
      );
      return fault(
        message,
        otherThan(payer),
        isBare && isAlone ? reword(sentence, wording(draft, "schedule", language)) : undefined,
      );
    }
    const net = /(?:\bnet[ -]|月结|账期为?)(\d+)/di.exec(text);
    const late = periodsIn(text).find(({ days, start, end }) => {
      const [before, after] = [text.slice(0, start), text.slice(end)];
      const isDelay =
        language === "zh"
          ? (/^[之以]?[内后][^。；]{0,16}(?:支付|付清|付款|结算|结清|付)/.test(after) &&
              /验收|发票|交付|交货|到货|收货|完成|对账/.test(before)) ||
            /(?:付款期限?|账期|月结)[为:]?$/.test(before)
          : /\b(?:within|due|payable|paid|terms (?:are|of)) $/i.test(before) ||
            /^ (?:after|from|of|following) (?:the )?(?:date of )?(?:\w+ ){0,3}(?:invoice|acceptance|delivery)/.test(
              after,
            );
      return (
        days > limits.payment_days + 2 &&
        isDelay &&
        !/质保|保修|保证金|退还|retention|warranty|refund|valid|letter of credit|terminat|disput|repay|audit/i.test(
          text,
        ) &&
        !sentence.rates.some(({ percent }) => percent <= 10) &&
        !["loan", "lease"].includes(draft.kind)
      );
    });
    const [start = 0, end = 0] = net?.indices?.[1] ?? [];
    const slow = late ?? (Number(net?.[1]) > limits.payment_days ? { start, end, days: Number(net?.[1]) } : undefined);
    if (!slow) return [];
    const days = Math.round(slow.days);
    const message = say(
      `付款期限约 ${days} 日，超过 ${limits.payment_days} 日的内部上限。`,
      `Payment takes ${days} days, beyond the house limit of ${limits.payment_days}.`,
    );
    return fault(message, payer, {
      span: sentence.locate(slow),
      text: `${terms.payment_days}${!late ? "" : language === "zh" ? "日" : " days"}`,
    });
  });
}

const BACKGROUND = either(
  /原有|既有|已有|已经?拥有|现有|自有|固有|背景|在先|此前|先前|原先|(?:签[订署]|生效|合作)之?前|独立(?:开发|研发|完成|取得)|无关|无论是否|所拥有的|名下|上传的|业务数据/,
  /pre-?existing|background|prior to|before (?:the|this)|already own|previously|independently|unrelated|whether or not|customer (?:data|materials|content)|existing (?:intellectual|IP)/,
);
const TAKES = either(
  /(?<how>归属?于?|属于|转让给|转让予|转归|转移[给至]|让与|由)(?=[^，。；]{0,4}方)/,
  /\b(?:assigns?|assigned|transfers?|transferred|belongs?|pass(?:es)?)\b[^;]{0,220}?\bto (?:the )?|\b(?:vests? (?:\w+ ){0,3}in|property of|owned (?:\w+ )?by|becomes?) (?:the )?/,
);
const KEEPS = either(
  /除外|除[^，。]{0,30}外|不包[括含]|仍|各自|原(?:所有|权利)|保留|不因|不(?:发生)?转[移让]/,
  /\b(?:except|exclud|other than|retains?|keeps?\b(?! no)|remains?|respective|save for|nothing in|not (?:assign|transfer|include))/,
);
const NO_RIGHTS = either(
  /(?:不享有|不得享有|放弃|无权主张|不得主张)[^，。；]{0,6}(?:任何|一切|全部|所有)|无偿(?:转让|归)|无权使用|不(?:享有|得)使用(?:权)?[。，；]?$/,
  /\bno (?:rights?|licen[cs]e)[^.;]{0,30}(?:whatsoever|of any kind|to use)|waives? (?:any and )?all|keeps? no|for no consideration|without (?:any )?(?:further |additional )?(?:compensation|payment)/,
);
const EVERYTHING = either(/全部|一切|所有的?(?:知识产权|成果|权利)|均归|完全/, /\b(?:all|sole|exclusive)/);

function ownerIn(draft: Draft, text: string): number | undefined {
  const named = draft.mentions(text);
  for (const { index, 0: words, groups } of text.matchAll(new RegExp(TAKES, "gi"))) {
    const owner = named.find(({ start }) => start >= index + words.length && start <= index + words.length + 2);
    if (owner && (groups?.how !== "由" || /^[^，。]{0,4}(?:享有|所有|拥有|独占)/.test(text.slice(owner.end))))
      return owner.side;
  }
  return named.find(({ end }) =>
    /^(?:单独|独家|独自|将)?(?:享有|拥有|取得)|^ (?:shall |will )?(?:\w+ly )?(?:owns?|be the sole)\b/.test(
      text.slice(end, end + 30),
    ),
  )?.side;
}

export function ipBalance(draft: Draft): Fault[] {
  const about = draft.sentences.filter(
    ({ text, line }) =>
      IP.test(text) ||
      /pre-?existing|background (?:tech|IP)|背景技术/i.test(text) ||
      (IP.test(line.topic) &&
        /成果|技术|源代码|组件|平台|权利|materials|tools|technology|deliverables|rights/i.test(text)),
  );
  const owners = about.map((sentence) => ({ sentence, owner: ownerIn(draft, sentence.text) }));
  const lines = new Set(about.map(({ line }) => line));
  const isShared =
    draft.sentences
      .filter(({ line }) => lines.has(line))
      .some(
        ({ text }) =>
          KEEPS.test(text) ||
          /许可|使用权|享有[^，。]{0,12}使用|共[同有]|licen[cs]e|jointly/i.test(text.replace(NO_RIGHTS, "")),
      ) || new Set(owners.flatMap(({ owner }) => owner ?? [])).size > 1;
  const faults = owners.flatMap(({ sentence, owner }): Fault[] => {
    const { text, line } = sentence;
    if (owner === undefined || KEEPS.test(text) || draft.kind === "employment") return [];
    const who = aliasOf(draft, owner);
    const fault = {
      rule: "fairness.ip",
      span: sentence.span,
      favours: owner,
      fix: [reword(sentence, wording(draft, "background_ip", languageOf(sentence)))],
    };
    const loser = draft.mentions(text).find(({ side }) => side !== owner);
    const background = BACKGROUND.exec(text);
    const isOwn =
      background &&
      draft.mentions(text.slice(Math.max(0, background.index - 14), background.index + 2)).at(-1)?.side === owner;
    if (background && !isOwn && (loser || /双方|无论|包括|includ|whether/i.test(text)))
      return [
        {
          ...fault,
          severity: "error",
          message: say(
            `${who}连对方原有或与本合同无关的知识产权也一并取得。`,
            `${who} also takes intellectual property that the other side already had, or that has nothing to do with this contract.`,
          ),
        },
      ];
    const strips = draft.sentences.some((each) => each.line === line && NO_RIGHTS.test(each.text));
    if (
      (isShared && !(NO_RIGHTS.test(text) && owner !== payerOf(draft))) ||
      isOwn ||
      !(strips || EVERYTHING.test(text))
    )
      return [];
    const message = say(
      `知识产权全部归${who}，对方未保留任何权利。`,
      `All intellectual property goes to ${who}, and the other side keeps no right at all.`,
    );
    return [
      {
        ...fault,
        severity: strips || owner !== payerOf(draft) ? "error" : "warning",
        message,
        fix: strips && !NO_RIGHTS.test(text) ? undefined : fault.fix,
      },
    ];
  });
  return faults;
}
