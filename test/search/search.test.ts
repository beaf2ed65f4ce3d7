import fc from "fast-check";
import { deduplicate, keywordsOf, readFolder, search } from "loopwright/search";
import { describe, expect, test } from "vitest";
import { inRepo } from "../support/command.js";

const passage = (text, index = 0, more = {}) => ({
  id: `p${index}`,
  file: `${index}.md`,
  heading: "",
  place: "¶1",
  text,
  ...more,
});
const passages = (...texts) => texts.map((text, index) => passage(text, index));
const found = (all, question, options = {}) => search(all, question, options).map(({ text }) => text);
const { passages: samples } = await readFolder(inRepo("samples/research"));

describe("search", () => {
  test.each([
    ["续航", "续航里程"],
    ["请问冬天的时候续航会下降多少呢？", "下降约"],
    ["电池冒烟了怎么办", "报火警"],
    ["低谷电价是多少钱一度", "0.32"],
    ["北郊有几台充电桩", "12 台"],
    ["12路冬季怎么补电", "回场补电"],
    ["185公里", "１８５"],
    ["雪天刹车为什么会打滑", "后轮打滑"],
    ["How far does a battery bus run in winter?", "185 km"],
    ["ＷＡＲＲＡＮＴＹ coverage for frozen cells", "below freezing"],
    ["When are batteries replaced by the supplier?", "500,000 km"],
    ["How long until a bus has paid back its cost?", "4.3 years"],
    ["maintenance cost per km", "0.31"],
    ["500000 km", "500,000"],
    ["How were drivers trained?", "regenerative"],
  ])("puts the answer to %s first", (question, answer) => {
    expect(found(samples, question)[0]).toContain(answer);
  });

  test.each(["What is the capital of France?", "今天晚饭吃什么", "如何申请退款", "what is it?", "是什么", "", "?!*"])(
    "finds nothing for %j",
    (question) => expect(found(samples, question)).toEqual([]),
  );

  test("measures how much of the question a passage covers", () => {
    const all = passages("Refunds take five days.", "Refund, refund, refund, refund.", "Shipping is free.");
    const [whole, part, ...rest] = search(all, "How many days does a refund take?", { minCoverage: 0 });
    expect([whole.text, whole.coverage, rest]).toEqual(["Refunds take five days.", 1, []]);
    expect(part.coverage).toBeGreaterThan(0.2);
    expect(part.coverage).toBeLessThan(0.4);
  });

  test("does not take the characters of a Chinese word, apart, for the word", () => {
    expect(found(passages("请退回货款。", "退款三天到账。"), "退款")).toEqual(["退款三天到账。"]);
  });

  test("finds Latin words within Chinese, a single character, and IT", () => {
    const all = passages("请用iPhone15连接WiFi。", "本店禁止带猫。", "Ask IT for a laptop.");
    expect(["wifi怎么连接", "猫", "What is IT?"].map((question) => found(all, question))).toEqual(
      all.map(({ text }) => [text]),
    );
  });

  test("reads quotes and operators as text", () => {
    const all = passages("apples and pears", "apples only");
    expect(found(all, "apples NOT pears")[0]).toBe("apples and pears");
    expect(found(all, 'text: "pears')).toEqual(["apples and pears"]);
    expect(found(all, "pe*")).toEqual([]);
  });

  test("takes any question, and finds any passage by its own words", () => {
    const noise = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.constantFrom('"', "NEAR(", " OR ", "^", "*", "\0", "\ud800", "\u0301", "的"),
    );
    fc.assert(
      fc.property(fc.array(noise), fc.constantFrom("warranty", "续航"), (parts, word) => {
        const text = `${parts.join("")} ${word}`;
        const all = passages("other things", text);
        for (const { coverage } of search(samples, text, { minCoverage: 0 }))
          expect(coverage >= 0 && coverage <= 1).toBe(true);
        expect(found(all, text)).toContain(text);
      }),
      { seed: 6, numRuns: 300 },
    );
  });

  test("builds its index once for an array", () => {
    let reads = 0;
    const all = [Object.defineProperty(passage(""), "text", { get: () => `apples ${++reads}` })];
    for (const question of ["pears", "plums"]) search(all, question);
    expect(reads).toBe(1);
  });

  test("refuses options that make no sense", () => {
    expect(() => search(samples, "bus", { limit: 0 })).toThrow("limit");
    expect(() => search(samples, "bus", { minCoverage: 50 })).toThrow("from 0 to 1");
  });

  test("gives a question's keywords", () => {
    expect(keywordsOf("请问热泵的续航是多少？ What do the heat pumps cost?")).toEqual([
      "热泵",
      "续航",
      "heat",
      "pumps",
      "cost",
    ]);
  });
});

describe("deduplicate", () => {
  const text =
    "Refunds are paid within 7 days of the return, and sales of the spring range rose in every shop that we asked.";
  const chinese = "退货签收后，款项将在七个工作日内按原支付方式退回，节假日顺延。";

  test.each([
    [text, text.toUpperCase().replace(",", " -")],
    [text, `${text} Read more`],
    [`It took 3 years to get here. ${text}`, text],
    [chinese, chinese.replaceAll("，", ", ")],
  ])("drops a copy of %s", (one, other) => expect(deduplicate(passages(one, other))).toEqual(passages(one)));

  test.each([
    [text, text.replace("7", "14")],
    [text, `It took 3 years to get here. ${text}`],
    [text, text.replace("are paid", "aren't paid")],
    [text, text.replace("rose", "fell")],
    [chinese, chinese.replace("七", "三")],
    [chinese, chinese.replace("顺延", "不顺延")],
  ])("keeps %s beside %s", (one, other) => expect(deduplicate(passages(one, other))).toHaveLength(2));

  test("keeps the same short text under different headings", () => {
    const all = ["Lamps", "Kettles"].map((heading, index) => passage("Twelve months.", index, { heading }));
    expect(deduplicate(all)).toEqual(all);
  });
});
