import type { Language } from "../../index.js";
import { ALARMS, type Alarm, folded } from "./ticket.js";

/** One pattern from many. Each gap in them is bounded, so a long ticket costs no more than its length. */
export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** These lean towards a person: a false alarm costs a minute, and a missed one may cost far more. */
const ALARM_SIGNS: Record<Alarm, RegExp> = {
  safety: anyOf(
    /\b(caught|catch(es|ing)?|on|started a|house) fire\b|\bfire (hazard|risk)|\b(flames?|smok(e|ed|ing)|spark(s|ed|ing))\b/,
    /\b(explod\w+|explosion|blew up|burn(s|t|ed|ing)?|scald\w*|scorch\w*|melt(ed|ing)|overheat\w*|swollen|bulging)\b/,
    /\b(electric(al)? shock|(a|got) shock(ed)?|shocked me|electrocut\w+|injur\w+|hurt|bleeding|hospital|ambulance)\b/,
    /\b(cut (my|his|her)|allerg\w+ reaction|rash|poison\w*|chok(ed|ing)|swallowed|unsafe|dangerous|gas leak|fumes)\b/,
    /\b(suicid\w+|kill myself|self-harm|hacked|unauthori[sz]ed|identity theft|stolen (card|account))\b/,
    /起火|着火|著火|自燃|冒烟|冒煙|火花|火星|爆炸|炸了|炸裂|漏电|漏電|触电|觸電|被电|电到|短路|烧焦|焦味|糊味|烧坏|烧了|鼓包|熔化|融化/,
    /受伤|受傷|[烫烧划割砸夹摔扎][伤傷]|[划割]破|流血|出血|住院|医院|醫院|急诊|过敏了|过敏反应|红疹|中毒|误食|误吞|窒息|安全隐患|危险|漏气/,
    /\b(shatter\w*|(too|very|really|extremely) hot|smells? (of|like) (gas|plastic)|tripped the|bare wires?|blister\w*|doctor|vomit\w*)\b/,
    /烫手|发烫|过热|烫到|烧着|异味|刺鼻|跳闸|裸露|开水.{0,3}[洒溅泼]|[划割扎砸夹]到|头晕|呕吐|医生/,
    /自杀|自殺|不想活|轻生|被盗|盗刷|盗号/,
  ),
  legal: anyOf(
    /\b(lawyers?|attorneys?|solicitors?|lawsuit|sue|suing|legal (action|advice|notice|team|rights?)|court|small claims)\b/,
    /\b(police|regulator|ombudsman|trading standards|consumer (protection|rights)|ftc|bbb|chargeback|illegal|fraud\w*)\b/,
    /\b(gdpr|ccpa|data breach|(delete|erase) (all )?my (personal )?(data|information)|infring\w+|counterfeit)\b/,
    /律师|律師|起诉|起訴|诉讼|法院|法庭|告你|法律|违法|違法|报警(?!器)|报案|仲裁|维权|消协|消保|工商局|市场监管|市监|(?<![\w-])12315(?![\w-])/,
    /\b(authorities|report(ing)? you|false advertising|statutory)\b|虚假宣传|去告|举报|相关部门|有关部门/,
    /消费者协会|消费者权益|欺诈|诈骗|假一赔|退一赔|侵权|假货|(信息|隐私).{0,3}泄[露漏]|泄[露漏].{0,6}(信息|隐私)|删除.{0,4}个人信息/,
  ),
  angry: anyOf(
    /\b(furious|angry|livid|outrage\w*|disgust\w+|disgrace\w*|unacceptable|ridiculous|appalling|pathetic|fed up|sick of)\b/,
    /\b(worst|terrible|horrible|awful|useless|incompetent|scam\w*|rip-? ?off|liars?|thieves|a joke|never again)\b/,
    /\b(fuck\w*|shit\w*|bullshit|wtf|damn|the hell|complain\w*|(very|so|extremely) (upset|disappointed|frustrated))\b/,
    /\b(third|fourth|fifth|3rd|4th|5th) time\b|!{3}|😡|🤬|😠/,
    /\b(had (it|enough)|you people|shame on|ignor(ed|ing) (me|my)|no(body| one) (has )?(cares|replie[sd]|answer))|你们到底|敷衍|无语|服了|踢皮球/,
    /投诉|投訴|差评|曝光|生气|气死|愤怒|火大|恼火|太过分|太差|太烂|差劲|离谱|垃圾(?![桶袋箱邮])|骗子|骗人|騙|坑人|黑店|无良|恶心|失望/,
    /什么破|什么态度|什么玩意|搞什么|他妈|妈的|傻[逼b]|滚蛋|去死|受够|忍无可忍|没人(管|理)|给个说法|第[三四五345]次(联系|问|催|反映)/,
  ),
  asked_for_person: anyOf(
    /\b(real|live|actual) (person|human|agent|people)\b|\bhuman\b|\b(call|phone|ring) me\b|\b(not a|no) (ro|chat)?bots?\b/,
    /\b(speak|talk|chat|connect|transfer|put me through|escalate)\b[^.?!\n]{0,25}\b(person|someone|somebody|agent|representative|rep|manager|supervisor|staff|operator)\b/,
    /\b(want|need|get me) (an?|your|the) (agent|representative|manager|supervisor|person)\b/,
    /人工(?!智能)|真人|活人|(不要|别).{0,4}(机器人|自动回复)|[叫来找换]个人|(找|转|叫|联系).{0,4}(经理|主管|负责人|领导|专员)|(找|转|接)客服|给我(打|回)个?电话?|回电|电话联系我/,
  ),
};

/** Where a reply's own words end, and the thread that it quotes begins. */
const QUOTED_THREAD = /^(-{2,} ?(original message|原始邮件)|on .{5,120} wrote:$|在.{5,120}写道:$)/m;

/** What the customer has written this time, folded. */
export function ownWords(text: string): string {
  const whole = folded(text);
  const own = whole.slice(0, QUOTED_THREAD.exec(whole)?.index).replace(/^>.*$/gm, "");
  return own.trim() || whole;
}

function isShouted(text: string): boolean {
  // Ids and model names are capitals too, so only whole words count.
  const words = text.match(/(?<![\w-])[A-Za-z]{2,}(?![\w-])/g) ?? [];
  return words.length >= 5 && words.filter((word) => word === word.toUpperCase()).length > 0.7 * words.length;
}

/** The gravest matter in a ticket, with the words that showed it. */
export function alarmIn(text: string): { why: Alarm; detail?: string } | undefined {
  const whole = folded(text);
  for (const why of ALARMS) {
    const [detail] = ALARM_SIGNS[why].exec(whole) ?? [];
    if (detail !== undefined) return { why, detail };
    if (why === "angry" && isShouted(text)) return { why };
  }
  return undefined;
}

const OTHER_LATIN =
  /\b(hola|gracias|pedido|quiero|reembolso|por favor|bonjour|merci|commande|je|vous|ich|nicht|bitte|meine?|bestellung|und|grazie|ordine|vorrei|obrigad[oa])\b/g;

/** Chinese text often holds English product names, and English text a Chinese name, so words are weighed. */
export function languageOf(text: string): Language | "other" {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const chinese = count(/\p{Script=Han}/gu);
  const english = count(/(?<![\w-])[a-z']{2,}(?![\w-])/gi);
  const other = count(/(?![\p{Script=Han}\p{Script=Latin}\p{Script=Common}])\p{L}/gu);
  if (other > 0.3 * (chinese + english) || (count(OTHER_LATIN) >= 2 && chinese === 0)) return "other";
  return chinese > 0 && chinese >= english ? "zh" : "en";
}

const MONEY_BACK = /\b(refund\w*|reimburs\w+|money back|(pay|paid) (me )?back)\b|退.{0,3}[款钱錢]|退费|钱.{0,3}退/;
const RETURN = /\breturn(ing)?\b|\bsend (it|this|them) back\b|退货|退貨|退掉|退了|退单/;
const DECLINES = anyOf(
  /\b(don'?t|do not|not|never|no longer|didn'?t|did not)( \w+)? (want|need|ask|request|look|after|interested|seek|issue|process|give|send|like)\w*( (for|in|to|get|have|be|me|a|an|any|the|my|full))* (refund|money back|return|reimburs)/,
  /\b(no|not a|without a|instead of a|rather than a|no need (for a|to)|don'?t|do not) (refund|return)\b|\brefund (is not|isn'?t) (needed|necessary|wanted|what)/,
  /(不想|不要(?!了)|不用(?!了)|不需要?|无需|不必|别|不是要?|没有?(说要|要求|申请)|不打算|不申请|(?<!能)不)(再|给我|帮我|申请|办理|要)*退/,
  /退[款货]就?(不用|不要|不必|算了)/,
);
const WITHDRAWS = anyOf(
  /\b(cancel|withdraw|stop|ignore|disregard|forget( about)?|close|pause|hold off( on)?|take back)( my| the| that| this| our)?( earlier| last| previous)? (refund|return)/,
  /(取消|撤销|撤回)[^,]{0,20}的退[款货]|(取消|撤销|撤回|关闭|暂停|忽略|拒绝|勿)退[款货]|退[款货](申请|单)?[给先]?(取消|撤销|撤回|关闭|关掉|暂停)/,
  /退[款货][^,]{0,6}([点按]错|误[点操触])|([点按]错|误[点操触])[^,]{0,4}退[款货]/,
);
/** Asks for something other than the whole refund, back the way it was paid, which is all that a row can give. */
const OTHERWISE = anyOf(
  /\b(exchang\w+|swap|replacement)\b|\b(i|we)('m|'ll|'re| am| will| are| want to| would like to) keep|换(货|个|一|成|新)|[补重]发|留着|留下|(正常|继续|照常)发货/,
  /\b(partial(ly)?|(only|just) (one|part|the \w+) of|difference|overcharg\w+)\b|\brefund (me )?(only|just|half)\b|\brefund (me )?(the|my) (shipping|delivery|postage|freight)|只退|部分退|退一半|差价|多[收扣付]|退(一下)?(运费|邮费)/,
  /\b(new|another|different|other|\w+'s) (bank |credit |debit )?(card|account)\b|(到|给|至)[^,]{0,4}(朋友|别人|家人|另一|其他|别的|新的?)[^,]{0,4}(卡|账[户号]|支付宝|微信)/,
  /\byou('ve| have)?( already)? refunded\b|\brefund (receipt|confirmation|certificate|statement)|(谢谢|感谢)[你您]们?(帮我|给我|的)退|退款(证明|凭证)/,
);
/** Begins a second matter, which a reply to the first would close unanswered. */
const BESIDES = /^(also|and also|in addition|by the way|btw|p\.?s)\b|(^|,)(另外|此外|顺便|还有)/;
const CHASES = anyOf(
  /\b(where|status|when|waiting|update|happened)\b[^.?!\n]{0,40}\b(my|our) (refund|money)|\bmy refund\b[^.?!\n]{0,40}\b(not|n't|yet|still|missing|late|status)\b/,
  /(n't|\bnot|\bnever|\bstill no)( yet)? (received?|got(ten)?|seen|had)?[^.?!\n]{0,8}\brefund|\bwaiting (for|on) (a|the) refund/,
  /退款.{0,10}(还没|没有?到|未到|没收到|进度|到哪[里儿]?了|怎么还)|(没有?收到|未收到|还没|还不).{0,5}退(款|钱)|我的退款/,
);
const CONDITION =
  /\b(if|unless|otherwise|or else|in case|might|may|maybe|thinking|considering|either)\b|\brefund or\b|\bor (a )?refund|如果|要是|假如|万一|否则|不然|再不|的话|考虑|或者|还是/;
const ABOUT_POLICY =
  /\b(polic(y|ies)|how (long|do|does|can|many|much|to|soon|are|is)|what|when|who|which)\b|政策|规则|规定|流程|条件|多久|多长时间|几天|几个工作日|怎么|怎样|如何|什么|谁|哪/;
const DEMANDS = anyOf(
  /\b(want|need|like|request(ing)?|demand|expect|asking for|give me|get me|send me|issue|process|arrange|apply(ing)? for)( (to|get|have|request|ask|for|me|a|an|the|my|full|partial|be))* (refund|money back|reimburs|return\b)/,
  /\b(please|pls|kindly|just|(can|could|would|will) you( please| be able to)?) (refund|reimburse)|\brefund(ed)?,? (me|my|it|this|order|please|request)\b|\band (get a |a )?refund|^refund\b/,
  /(我要|我想|想要|要求|申请|请|麻烦|帮我|帮忙|给我|办理|需要|直接|赶紧|尽快)(你们|您|帮我|给我|申请|办理|全额|尽快|一下|把|这单|这个|订单|[\w #-]|的|钱){0,60}退/,
  /退(款|钱|货|了|掉)吧|^([\w-]+ ?)?(退货)?退(款|钱)(申请)?$|退我钱|钱退(给|还)我/,
);
const MAY_I = /\b(can|could|may) (i|we) (please )?(get|have|request) (a|my) (full )?(refund|money back)/;
const QUESTION = anyOf(
  /\?|(^|[,.] ?)(how|what|when|where|which|who|why|can|could|do|does|is|are|will|would|may)\b/,
  /\b(wondering|(like|want|need) to know|tell me|let me know|question|explain|how to)\b/,
  /吗|嗎|么|麼|呢|请问|咨询|想问|想知道|了解|如何|怎样|多久|多少|多长|几[天个点年次]|哪|是否|能否|可否|能不能|可不可以|有没有|支不支持|啥/,
);

/**
 * `wants`: it asks for money back. `declines`: it says that it does not. `asks`: it is a question about refunds.
 * `unclear`: it chases, threatens or withdraws a refund, or says both.
 */
export type Stance = "wants" | "declines" | "asks" | "unclear";

function stanceOfSentence(sentence: string, namesOrder: boolean): Stance | undefined {
  if (!MONEY_BACK.test(sentence) && !RETURN.test(sentence)) return undefined;
  if (WITHDRAWS.test(sentence)) return "unclear";
  if (CHASES.test(sentence) && !DECLINES.test(sentence.replace(/还不/g, ""))) return "unclear";
  const asks = QUESTION.test(sentence);
  if (CONDITION.test(sentence) && !DECLINES.test(sentence)) return asks ? "asks" : "unclear";
  const clauses = sentence.split(/[,;]| but /).map((clause) => clause.trim());
  const demanded = clauses.some(
    (clause) =>
      !DECLINES.test(clause) &&
      !ABOUT_POLICY.test(clause) &&
      !/请问|(需要|申请).*[吗么]|\b(do|would|will) (i|we) need/.test(clause) &&
      (DEMANDS.test(clause) || (namesOrder && MAY_I.test(clause))),
  );
  if (clauses.some((clause) => DECLINES.test(clause))) return demanded ? "unclear" : "declines";
  // "I want to return it, what does that cost?" has not asked for it yet.
  if (demanded) return asks && ABOUT_POLICY.test(sentence) && !namesOrder ? "asks" : "wants";
  if (asks) return namesOrder && !ABOUT_POLICY.test(sentence) ? "unclear" : "asks";
  return undefined;
}

export const sentencesOf = (text: string): string[] =>
  text
    .split(/(?<=[?!。\n])|(?<=\.) /)
    .map((sentence) => sentence.trim().replace(/[.!。]+$/, ""))
    .filter(Boolean);

/** What folded text says about a refund, if anything. */
export function stanceOf(text: string, namesOrder: boolean): Stance | undefined {
  const sentences = sentencesOf(text);
  const stances = new Set(sentences.map((sentence) => stanceOfSentence(sentence, namesOrder)));
  if (stances.has("unclear") || (stances.has("wants") && stances.has("declines"))) return "unclear";
  const stance = (["wants", "declines", "asks"] as const).find((each) => stances.has(each));
  if (stance === "declines" || stance === "asks" || !mentionsRefund(text)) return stance;
  const hasMore = sentences.some((sentence) => BESIDES.test(sentence) && !mentionsRefund(sentence));
  return hasMore || OTHERWISE.test(text) ? "unclear" : stance;
}

export const mentionsRefund = (text: string): boolean => MONEY_BACK.test(text) || RETURN.test(text);

const NEEDS_HANDS = anyOf(
  /\b(broken?|damaged|cracked|dented|leak\w*|faulty|defective|wrong|missing|lost|late|twice|stopped working|error|failed)\b/,
  /(n't|\bnot|\bnever) (yet |been )?(here|there|work|arrive|receive|come|came|turn|get|got|ship|deliver|let)|\b(already|still) (tried|no)/,
  /(^|\b(please|also|and|(can|could|would) you) )(cancel|change|send|resend|replace|update|delete|remove|add|fix|check)\b/,
  /坏了|坏的|损坏|破损|碎了|裂|漏水|不亮|故障|[发写填寄]错|少[发了]|丢了|没有?收到|收不到|还没|还不|没到|失败|重复|不能用|用不了|没反应|试过/,
  /(请|麻烦|帮我|帮忙|给我)你?们?(取消|改|修改|换|补|重|开|发|查|催|删)/,
  /\b(where('s| is| are)|when (will|does|is)) my (order|parcel|package|delivery|item)|我的(订单|快递|包裹|货)[\w -]{0,30}(什么时候|啥时候|何时|到哪|在哪(?![里儿]?[查看找]))/,
);

/** Whether folded text reports a fault or asks for something to be done, which no quotation settles. */
export const needsHands = (text: string): boolean =>
  sentencesOf(text).some((each) => NEEDS_HANDS.test(each) || (BESIDES.test(each) && !QUESTION.test(each)));

/** Words around a question, which no help page would hold. */
const COURTESIES = new RegExp(
  anyOf(
    /\b(hi|hello|hey|dear|good (morning|afternoon|evening))\b( (there|team|support|all))?|\b(please|thanks?( you)?|kindly)\b/,
    /\b((can|could|would) (you|someone)( please)? (tell me|let me know|explain|help( me)?|advise)|(quick |a )question|any ideas?)\b/,
    /\b(i was|i'm|i am|just) wondering\b|\b(i'd|i would|i) (like|want|need) to know\b|\b(is it possible|(just )?curious|the best way)\b/,
    /[你您]好|在吗|在不在|亲(?=[, ])|请问(一?下)?|我?想?(问|咨询|了解)一?下|我?想(问|知道)|麻烦|谢谢|一般|大概|到底|怎么办|怎么算|多长时间|多少钱|[呀啊哈]/,
  ).source,
  "g",
);

/** The sentences that ask something, without courtesies or any clause that turns a refund down. */
export function questionsIn(text: string): string[] {
  const kept = (sentence: string): string =>
    sentence
      .split(/(?<=[,;])/)
      .filter((clause) => !DECLINES.test(clause))
      .join("");
  return sentencesOf(text)
    .map(kept)
    .filter((sentence) => QUESTION.test(sentence))
    .map((sentence) => sentence.replace(COURTESIES, " ").trim())
    .filter((sentence) => /\p{L}/u.test(sentence));
}
