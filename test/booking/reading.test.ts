import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { minorOf, plainAmount, priceOf } from "../../src/recipes/booking/money.js";
import { readTrips } from "../../src/recipes/booking/read.js";
import { inRepo } from "../support/command.js";

const read = async (text) => {
  const { items, problems } = await readTrips(Buffer.from(text));
  return { trips: items.map(({ item }) => item), problems: problems.map(({ row, message }) => `${row} ${message}`) };
};
const ROUTE = { id: "A", from: "PEK", to: "SHA", date: "2030-04-13" };
const TWO = [
  { name: "Sample One", birth_date: "1990-01-31", document: "001234567" },
  { name: "示例乙", document: "X2345" },
];
const WHOLE = {
  ...ROUTE,
  passengers: TWO,
  cabin: "business",
  prefer: "cheapest",
  currency: "CNY",
  max_price_minor: 120_050,
};
const GIVEN = { ...ROUTE, passengers: TWO, cabin: "Business", currency: "cny", max_price: 1200.5 };

test.each([
  ["one JSON object", JSON.stringify(GIVEN, null, 2)],
  ["a JSON list in an envelope", JSON.stringify({ trips: [WHOLE] })],
  ["JSON Lines with a repeat", `${JSON.stringify(GIVEN)}\n${JSON.stringify(GIVEN)}\n`],
  [
    "a row for each passenger",
    'Trip ID,Origin,Destination,Date,First name,Last name,DOB,Passport,Class,Budget,Currency,Team\nA,pek,sha,13/04/2030,Sample,One,1990-01-31,001234567,business,"1,200.50",CNY,x\nA,,,,乙,示例,,X2345,,,,\n',
  ],
  [
    "a Chinese sheet with a title, merged cells and a total",
    "出差申请\n编号;出发机场;到达机场;出发日期;姓名;出生日期;证件号;舱位;预算;币种\nA;PEK;SHA;2030年4月13日;Sample One;1990-01-31;001234567;公务舱;￥1200.5;人民币\n;;;;示例乙;;X2345;;;\n合计;;;;;;;;1200.5;\n",
  ],
])("reads the same trip from %s", async (_, text) => {
  expect(await read(text)).toEqual({ trips: [WHOLE], problems: [] });
});

test("a count of passengers, or none, leaves their details to be asked for", async () => {
  const { trips } = await read(
    "id,from,to,date,passengers,name\nA,PEK,SHA,14天后,3,Sample One\nB,PEK,SHA,in 1 day,,\n",
  );
  expect(trips.map(({ date, passengers }) => [date, passengers])).toEqual([
    ["in 14 days", [{ name: "Sample One" }, {}, {}]],
    ["in 1 days", [{}]],
  ]);
});

test.each([
  [{ id: "" }, "id is missing"],
  [{ from: "Beijing" }, 'from must be an airport\'s code of three letters, such as PEK, not "Beijing"'],
  [{ to: "PEK" }, "to must differ"],
  [{ date: "03/04/2030" }, "date must be a day that can be read one way only"],
  [{ date: "2030-02-30" }, "date must be"],
  [{ max_price: "1500" }, "max_price needs a currency"],
  [{ max_price: "$1500", currency: "CNY" }, "max_price must be an amount"],
  [{ max_price: "10.5", currency: "JPY" }, "max_price must be an amount"],
  [{ max_price: "-5", currency: "CNY" }, "max_price must be an amount"],
  [{ prefer: "nicest" }, "prefer must be one of cheapest, fastest, earliest"],
  [{ depart_after: "25:00" }, "depart_after must be a time"],
  [{ passengers: 10 }, "passengers must be from 1 to 9"],
  [{ payment_method: "4242 4242 4242 4242" }, "payment_method must name a method that the supplier keeps, not a card"],
  [{ id: "3.52E+16" }, "rounded the id"],
])("%j is named with its row, and the other trips go on", async (fault, message) => {
  const { trips, problems } = await read(
    [ROUTE, { ...ROUTE, id: "B", ...fault }].map((each) => JSON.stringify(each)).join("\n"),
  );
  expect([trips.map(({ id }) => id), problems]).toEqual([["A"], [expect.stringContaining(message)]]);
  expect(problems[0]).toMatch(/^2 /);
});

test("a bad row holds back its whole trip, so that nobody is left behind", async () => {
  const rows = ["A,PEK,SHA,2030-04-13,One", "A,PEK,CAN,2030-04-13,Two", "B,PEK,SHA,2030-04-13,One", "B,,,,Two,Extra"];
  expect(await read(["id,from,to,date,name", ...rows].join("\n"))).toEqual({
    trips: [],
    problems: [
      expect.stringMatching(/^2 Trip A: Row 3 has the same id and another to/),
      expect.stringMatching(/^4 Trip B: In its row 5/),
    ],
  });
});

test.each([
  ["id,from,date\nA,PEK,2030-04-13", "It has no to."],
  ["id,from,to,date,max_prise\nA,PEK,SHA,2030-04-13,5", '"max_prise" looks like a condition'],
  ["id,from,to,date,Return date\nA,PEK,SHA,2030-04-13,2030-04-20", "A trip is one way"],
])("refuses the whole of %j", (text, message) => expect(read(text)).rejects.toThrow(message));

test("the samples hold no date that can pass", async () => {
  for (const name of ["trips.csv", "trip.json"]) {
    const { trips, problems } = await read(readFileSync(inRepo(`samples/booking/${name}`)));
    expect([problems, new Set(trips.map(({ date }) => date.replace(/\d+/, "N")))]).toEqual([
      [],
      new Set(["in N days"]),
    ]);
  }
});

test("an amount survives being written and read, with no, two or three decimals", () => {
  expect([priceOf(120_050, "USD"), priceOf(120_050, "JPY"), priceOf(120_050, "KWD"), priceOf(5, "IDR")]).toEqual([
    "USD 1,200.50",
    "JPY 120,050",
    "KWD 120.050",
    "IDR 0.05",
  ]);
  const amounts = fc.integer({ min: 1, max: 2 ** 31 - 1 });
  const survives = (minor, currency) =>
    [priceOf(minor, currency), plainAmount(minor, currency)].every((text) => minorOf(text, currency) === minor);
  fc.assert(fc.property(amounts, fc.constantFrom("CNY", "JPY", "KWD"), survives), { seed: 6, numRuns: 2000 });
});

test("a price limit that a calculation lost is not taken for no limit", async () => {
  const { trips, problems } = await read(
    "id,from,to,date,max_price,currency\nA,PEK,SHA,2030-04-13,NaN,CNY\nB,PEK,SHA,2030-04-13,-,CNY\n",
  );
  expect([trips.map(({ id }) => id), problems]).toEqual([["B"], [expect.stringMatching(/^2 .*max_price.*"NaN"/)]]);
});

test.each(["// my trip\n", "/* my\ntrip */ ", "# one\r\n# two\r\n"])("JSON after %j is told so", async (comment) => {
  await expect(read(comment + JSON.stringify(GIVEN, null, 2))).rejects.toThrow(/JSON.*comment/);
  expect((await read("# my trips\nid,from,to,date\nA,PEK,SHA,2030-04-13\n")).trips).toHaveLength(1);
});
