import type { Playbook } from "../playbook.js";
import { allOf, anyOf, fold, isChinese, squeeze } from "./fold.js";
import type { Line, Span } from "./lines.js";
import { type Naming, Namings } from "./naming.js";
import type { Range } from "./quantities.js";

export interface Side {
  /** What the contract calls it, the most used first: 甲方, "Supplier". */
  aliases: string[];
  /** Absent where it is blank or not given. */
  name?: string;
  /** Where its name stands, or should. */
  places: Span[];
  /** The places that are still blank. */
  gaps: Span[];
}

export interface Mention {
  side: number;
  start: number;
  end: number;
}

/** Words that put off naming a party. */
const NO_NAME = /^\(.*\)$|^\/$|另行|待[定补确]|为准$|^(?:[Tt]o be|[a-z]+ [a-z]+ )/;

const PRONOUN = /^(?:we|us|our|you|your)$/i;

const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
const sideCalled = (sides: readonly Side[], aliases: readonly string[]): Side | undefined =>
  sides.find((side) => side.aliases.some((known) => aliases.some((alias) => same(alias, known))));

const isBeside = ({ text }: Line, blank: Range, start: number, end: number): boolean =>
  text.slice(Math.min(blank.start, start), Math.max(blank.end, end)).trim() === "";

function add(sides: Side[], { aliases, line, start, end }: Naming): void {
  const side = sideCalled(sides, aliases) ?? { aliases: [], places: [], gaps: [] };
  if (!sides.includes(side)) sides.push(side);
  for (const alias of aliases) if (!sideCalled([side], [alias])) side.aliases.push(alias);
  // A name that is only space has no edges of its own.
  const space =
    line.text.slice(start, end).trim() === ""
      ? line.blanks.find((blank) => isBeside(line, blank, start, end))
      : undefined;
  const span = { line: line.index, start: space?.start ?? start, end: space?.end ?? end };
  const isBlank =
    NO_NAME.test(line.text.slice(start, end)) ||
    !/[\p{L}\d*]/u.test(line.text.slice(start, end)) ||
    line.blanks.some((blank) => blank.start < end && blank.end > start);
  // A name under a signature does not make up for a blank at the head of the contract.
  const isTooLate = line.signing && side.gaps.length > 0;
  side.places.push(span);
  if (isBlank) side.gaps.push(span);
  else if (!isTooLate) side.name ??= line.block.text.slice(start, end).replace(/^[_【 ]+|[_】 ]+$/g, "");
}

function introduced(lines: readonly Line[], namings: Namings): Side[] {
  const sides: Side[] = [];
  let listed = 0;
  for (const line of lines.filter(({ aside, signing }) => !aside && !signing).slice(0, 80)) {
    const isComplete = sides.length >= 2 && sides.every(({ name }) => name);
    if (isComplete && line.heading && line.heading.level <= 2 && line.heading.title) break;
    const tabled = namings.tabled(line, lines);
    const labelled = tabled.length > 0 ? tabled : namings.labelled(line, lines[line.index + 1]);
    const defined =
      labelled.length === 0 && (sides.length < 2 || line.clause < 0)
        ? namings.defined(line, listed-- > 0 && sides.length < 2)
        : [];
    const known = [...labelled, ...defined];
    for (const naming of known.length === 0 && sides.length < 2 ? namings.described(line) : known) add(sides, naming);
    if (sides.length === 0) for (const naming of namings.bare(line)) add(sides, naming);
    if (/\b(?:between|parties)[: ]*$/i.test(line.text) || (defined.length === 1 && /\bbetween\b/i.test(line.text)))
      listed = 4;
  }
  if (sides.length >= 2 && sides.every(({ name }) => name)) return sides;
  for (const line of lines.filter(({ signing }) => signing).slice(0, 80))
    for (const naming of namings.labelled(line, lines[line.index + 1]))
      if (sides.length < 2 || sideCalled(sides, naming.aliases)) add(sides, naming);
  return sides;
}

const COMPANY_NAME =
  /[一-龥][一-龥()]{2,28}(?:有限责任|股份有限|有限)公司|(?:[A-Z][\w&'.-]*,? ){1,5}(?:Ltd|Limited|Inc|LLC|LLP|GmbH|Corporation)\b/g;

/** Where no known pattern introduces a side, a company in the opening lines that is not the other side's is taken for it. */
function nameFromHead(sides: readonly Side[], lines: readonly Line[]): void {
  const head = lines.slice(0, 15).filter(({ clause, blanks, aside }) => clause < 0 && !aside && blanks.length === 0);
  const names = head.flatMap(({ text }) => text.match(COMPANY_NAME) ?? []);
  for (const side of sides.filter(({ places }) => places.length === 0))
    side.name = names.find(
      (found) => !sides.some(({ name }) => name && (fold(name).includes(found) || found.includes(fold(name)))),
    );
}

/** A contract in two languages introduces each side twice, in the same order. */
function inOneLanguage(sides: Side[]): Side[] {
  const chinese = sides.filter(({ aliases }) => isChinese(aliases[0] ?? ""));
  const english = sides.filter((side) => !chinese.includes(side));
  if (chinese.length < 2 || chinese.length !== english.length) return sides;
  return chinese.map((side, index) => {
    const { aliases, places, gaps } = english[index] as Side;
    return {
      ...side,
      aliases: [...side.aliases, ...aliases],
      places: [...side.places, ...places],
      gaps: [...side.gaps, ...gaps],
    };
  });
}

/** Who the contract is between. It always gives at least two sides. */
export function sidesOf(lines: readonly Line[], playbook: Playbook, isZh: boolean): Side[] {
  const roles = playbook.roles.flat();
  const sides = inOneLanguage(introduced(lines, new Namings(roles)));
  const body = lines
    .filter(({ aside }) => !aside)
    .slice(0, 600)
    .map(({ text }) => text)
    .join("\n");
  const uses = (alias: string): number => body.match(new RegExp(anyOf([alias, `${alias}s`]), "gi"))?.length ?? 0;
  if (sides.length < 2) {
    const lettered = isZh ? ["甲方", "乙方"] : ["Party A", "Party B"];
    const pairs = [lettered, ...playbook.roles].filter((pair) => sides.length === 0 || sideCalled(sides, pair));
    const [best] = pairs
      .map((pair) => ({ pair, least: Math.min(...pair.map(uses)) }))
      .sort((a, b) => b.least - a.least);
    for (const role of [...(best?.pair ?? []), ...lettered])
      if (sides.length < 2 && !sideCalled(sides, [role])) sides.push({ aliases: [role], places: [], gaps: [] });
  }
  nameFromHead(sides, lines);
  for (const side of sides)
    side.aliases = side.aliases
      .map((alias) => roles.find((role) => same(role, alias)) ?? alias)
      .sort((a, b) => Number(PRONOUN.test(a)) - Number(PRONOUN.test(b)) || uses(b) - uses(a));
  const isFirst = ({ aliases }: Side): number => Number(aliases.includes("甲方") || aliases.includes("Party A"));
  return sides.sort((a, b) => isFirst(b) - isFirst(a));
}

/** Finds where a sentence names a side. */
export function mentioner(sides: readonly Side[]): (text: string) => Mention[] {
  const each = sides.map(
    ({ aliases, name }) => `(${anyOf([...aliases, ...aliases.map((alias) => `${alias}s`), ...(name ? [name] : [])])})`,
  );
  const pattern = new RegExp(`(?<!被)(?:${each.join("|")})`, "gi");
  return (text) =>
    allOf(pattern, text).map((match) => ({
      side: match.slice(1).findIndex(Boolean),
      start: match.index,
      end: match.index + match[0].length,
    }));
}

/** The sides that a name given by a person could mean. */
export function sidesCalled(sides: readonly Side[], given: string): number[] {
  const wanted = squeeze(given).toLowerCase().replace(/^the/, "");
  const fitting = (fits: (side: Side) => boolean): number[] =>
    sides.flatMap((side, index) => (fits(side) ? [index] : []));
  const plain = (text: string): string => squeeze(text).toLowerCase().replace(/^the/, "");
  const exact = fitting(({ aliases, name = "" }) => [...aliases, name].some((each) => plain(each) === wanted));
  return exact.length > 0
    ? exact
    : fitting(
        ({ name }) =>
          name !== undefined && wanted.length > 1 && (plain(name).includes(wanted) || wanted.includes(plain(name))),
      );
}
