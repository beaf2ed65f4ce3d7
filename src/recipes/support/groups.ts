import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { LoopwrightError } from "../../index.js";
import { decodeText } from "../../tables.js";
import { folded } from "./ticket.js";

/** What a group can be in charge of, whatever the keywords say. */
const DUTIES = ["safety", "legal", "angry", "refund", "rest"] as const;
export type Duty = (typeof DUTIES)[number];

/** People write a list as `[a, b]`, as `a, b` or as `a、b`. */
const listOf = <Word extends z.ZodType>(word: Word) =>
  z.preprocess(
    (given) =>
      [given ?? []]
        .flat()
        .flatMap((each): unknown[] => (typeof each === "object" ? [each] : String(each).split(/[,，、]/)))
        .map((each) => (typeof each === "string" ? each.trim() : each))
        .filter((each) => each !== ""),
    z.array(word).max(1000),
  );

const Group = z.strictObject({
  keywords: listOf(z.string().max(100)),
  takes: listOf(z.enum(DUTIES)),
  always: z.boolean().default(false),
  webhook: z.string().optional(),
});

/** A group as a file or code gives it. */
export interface GroupSettings {
  /** A ticket for a person goes to the group with the most of these in it. */
  keywords?: readonly string[];
  /** Its duties, which come before keywords. `rest` is whatever no group matches; default: the last group's. */
  takes?: readonly Duty[];
  /** Every ticket with one of its keywords goes to it, and gets no automatic reply. */
  always?: boolean;
  /** In place of the common webhook. */
  webhook?: string;
}

export type Groups = readonly ({ name: string } & z.output<typeof Group>)[];

const BUILT_IN = {
  safety: { takes: "safety" },
  legal: { takes: "legal" },
  billing: {
    takes: "refund",
    keywords:
      "refund, invoice, receipt, payment, charge, charged, billing, coupon, 退款, 发票, 付款, 支付, 扣款, 账单, 优惠券",
  },
  shipping: {
    keywords:
      "delivery, shipping, parcel, package, tracking, courier, address, 物流, 快递, 发货, 包裹, 配送, 地址, 签收",
  },
  technical: {
    keywords:
      "login, log in, password, error, crash, app, firmware, broken, repair, 登录, 密码, 报错, 闪退, 故障, 维修, 坏了",
  },
  general: { takes: "rest" },
};

const invalid = (source: string, cause: string): LoopwrightError =>
  new LoopwrightError("INVALID_OPTION", `${source} is not valid. ${cause}`);

/** Checks a map from each group's name to its settings. */
export function toGroups(given: unknown = BUILT_IN, source = "The option groups"): Groups {
  const entries = typeof given === "object" && given !== null && !Array.isArray(given) ? Object.entries(given) : [];
  if (entries.length === 0 || entries.length > 100)
    throw invalid(source, 'It must name from 1 to 100 groups, such as "billing: { keywords: [invoice] }".');
  return entries.map(([name, settings]) => {
    // The name becomes part of a file's name.
    if (!/^[\p{L}\p{N}][\p{L}\p{N}_ -]{0,39}$/u.test(name))
      throw invalid(source, `The name "${name}" must be at most 40 letters, digits, spaces, _ and -.`);
    const isShort = typeof settings === "string" || Array.isArray(settings);
    const result = Group.safeParse(isShort ? { keywords: settings } : (settings ?? {}));
    if (result.success) return { name, ...result.data };
    const causes = result.error.issues.map(({ path, message }) => `${[name, ...path].join(".")}: ${message}`);
    throw invalid(source, `${causes.join("; ")}. A group takes: ${Object.keys(Group.shape).join(", ")}.`);
  });
}

export function loadGroups(file: string): Groups {
  const source = `The groups file ${file}`;
  try {
    const text = decodeText(readFileSync(file)).replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
    return toGroups(parse(text, { merge: true }), source);
  } catch (error) {
    throw error instanceof LoopwrightError ? error : invalid(source, (error as Error).message);
  }
}

/** An English keyword is a whole word or its plural, so "app" is not in "happy". */
function holds(text: string, keyword: string): boolean {
  const word = folded(keyword).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const [before, after] = [/^\w/.test(word) ? "(?<![a-z0-9])" : "", /\w$/.test(word) ? "(e?s)?(?![a-z0-9])" : ""];
  return new RegExp(before + word + after).test(text);
}

/** The group with the most keywords in folded text; among equals, the first. */
export function byKeywords(groups: Groups, text: string): { name: string; found: string[] } | undefined {
  return groups
    .map(({ name, keywords }) => ({ name, found: keywords.filter((keyword) => holds(text, keyword)) }))
    .filter(({ found }) => found.length > 0)
    .sort((a, b) => b.found.length - a.found.length)[0];
}

/** Duties come first, then keywords, then what a model suggested. */
export function groupFor(groups: Groups, text: string, duty: Duty | undefined, suggested: string | undefined): string {
  const taking = (wanted: Duty | undefined) => groups.find(({ takes }) => wanted && takes.includes(wanted));
  const chosen =
    taking(duty) ?? byKeywords(groups, text) ?? groups.find(({ name }) => name === suggested) ?? taking("rest");
  return (chosen ?? (groups.at(-1) as Groups[number])).name;
}
