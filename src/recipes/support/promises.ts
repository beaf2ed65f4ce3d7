import { anyOf, sentencesOf } from "./signs.js";
import { folded } from "./ticket.js";

const MONEY = anyOf(
  /\b(refund\w*|reimburs\w+|compensat\w+|credit(ed|s)?\b(?! card)|money|cash|vouchers?|coupons?|discounts?|gift cards?)/,
  /\b(waiv\w+|(pay|paid) you|(pay|paid) back|cover(ed)? (the|your)|free of charge|for free|on us|in full)\b|[$€£¥] ?\d|\d ?(%|dollars?|yuan|usd|cny|rmb)/,
  /退款|退钱|退费|退还|退回.{0,6}(账户|钱|款)|全额|赔|补偿|返现|返还|报销|打款|转账|优惠券|代金券|红包|折扣|免单|免费|减免|补贴|承担|[\d一二两三四五六七八九十百千万] ?(元|块)/,
);

/** Somebody gives, or the customer gets: a rule about refunds in general has neither. */
const COMMITS = anyOf(
  /\b(we|i)('ll|'ve|'re|'m|'d| will| shall| have| are| am| can| would| hereby| guarantee| promise| owe| just| already)\b/,
  /\b(we|i) (issued|refunded|credited|approved|sent|processed|added|waived)\b|\blet me\b|\bhere('s| is) (a|an|your)\b/,
  /\byou('ll|'re| will| shall| are| have been| should| can expect| get| qualify)\b|\b(refund|pay|give|send|offer|credit|compensate|reimburse) you\b/,
  /\byour (full )?(refund|money|compensation|credit|voucher|coupon|payment|order|card|account)\b.{0,40}\b(will|has|have|is|was|should)\b/,
  /\b(will be|has been|have been|is being) (fully )?(refunded|credited|reimbursed|compensated|approved|issued|waived)|\b(approved|granted|guaranteed|on its way)\b/,
  /\b(is|are) yours\b|^expect\b|\bthis (order|purchase)\b|(这笔|这个|此|该|本)订?单/,
  /(为|给|帮|向|替|送|赔|补偿|退还?)[您你]|[您你](将|会|即可|可以?)?(获得|收到|得到|拿到|获赔|享受)|[您你]的.{0,12}(将|会|已)/,
  /(我们?|本店|这边|商家)(将|会|已|可以|愿意|承诺|保证|同意|决定|马上|立即)|已经?(批准|同意|通过|受理|安排|发放|退|赔|补偿)|(马上|立即|立刻|保证|一定)/,
);

/** The sentences that promise the customer money. Stating a rule, as in "refunds take three days", is not that. */
export function promisesIn(reply: string): string[] {
  return sentencesOf(folded(reply)).filter((sentence) => MONEY.test(sentence) && COMMITS.test(sentence));
}

const ADDRESS =
  /https?:\/\/[\x21-\x7e]+|[\w.+-]{1,64}@[\w.-]+|\b(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,24}\b(?:\/[\x21-\x7e]*)?/g;
const NUMBER = /\d+(?:[.,]\d+)*/g;

/** The figures and addresses in a text. They are what a ticket would most like a reply to repeat. */
export function factsIn(text: string): string[] {
  const whole = folded(text).replace(/^ ?\d{1,2}[.)、] /gm, "");
  const addresses = (whole.match(ADDRESS) ?? []).map((address) => address.replace(/[.,;:!?)\]>'"]+$/, ""));
  const numbers = (whole.replace(ADDRESS, " ").match(NUMBER) ?? []).map((number) =>
    number.replace(/,(?=\d{3})/g, "").replace(/\.0+$/, ""),
  );
  return [...new Set([...addresses, ...numbers])];
}
