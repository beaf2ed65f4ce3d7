import { anyOf } from "./fold.js";
import type { Line } from "./lines.js";
import type { Range } from "./quantities.js";

/** A place where a contract says who one of its sides is. */
export interface Naming extends Range {
  aliases: string[];
  line: Line;
}

const LETTERED = ["甲方", "乙方", "丙方", "丁方", "Party A", "Party B", "Party C"];
const NOT_A_PARTY =
  /agreement|contract$|date|^(?:the )?part(?:y|ies)$|terms?$|services?$|products?$|goods|sow|nda|information|purpose|premises/i;
const COMPANY =
  /公司|事务所|集团|中心|大学|[工食品瓷械]厂|工作室|\b(?:Ltd|Inc|LLC|LLP|Limited|Corp|Corporation|GmbH|plc|Co\.|[BNS]\.[VA])/i;
const NAME_FIELD = /^ *(?:(?:公司|单位|企业)?(?:名 *称|姓 *名|全 *称)|(?:Company |Legal )?Name) ?:/i;
/** What may follow a name on its line. */
const AFTER_NAME =
  /\((?:以下|下称|简称|盖章|签字|签章|公章|hereinafter|the "|")|[，；。;]|, (?:(?:an?|with|of|whose|Unit|Suite) |\d)| [一-龥]{2,10}:| 第.{1,3}条| 一、|(?<=\b(?:Ltd|Inc|LLC|LLP|Limited|GmbH|plc|[BNS]\.[VA])\.?),|(?:ADD|Address|Tel) ?:|$/i;
const SHORT_NAME =
  /\((?=[^()]{0,80}"|以下|下称|简称|[甲乙丙]方\)|(?:hereinafter|the) |[A-Z][a-z]+(?: [A-Z][a-z]+)?\))[^()]{1,160}\)|,? (?:hereinafter )?(?:referred to|called|known)(?: [a-z]+| Agreement){0,4}? (?:as )?(?:(?:the )?"[^"]+"(?: or (?:the )?"[^"]+")?|the [A-Z]\w+)/g;
const DESCRIPTION =
  /(?:^|, |(?<=\.) )(?:an?|of|with|whose|having|located|incorporated|registered|residing) .*|; .*| (?:of \d|with its|having|whose|located|residing).*|[，(](?:统一|地址|住所|身份证|company n).*|，.*/;

/** Reads the ways in which contracts introduce their parties. */
export class Namings {
  readonly #roles: RegExp;
  readonly #label: RegExp;

  constructor(roles: readonly string[]) {
    const role = `(?:[甲乙丙丁] *方|${anyOf([...LETTERED, ...roles])})`;
    const called = String.raw`(?:the )?(?:[一-龥]{0,4}?${role}|[一-龥]{2,6}(?= ?\(.{0,5}[甲乙丙]方))(?:/[\w一-龥-]{1,12})?`;
    this.#roles = new RegExp(role, "gi");
    this.#label = new RegExp(
      String.raw`(?<=^|[ 。；;，.、)]|(?:合同|协议|公司)(?=[甲乙]方))${called}(?: ?\([^()]{1,30}\)){0,2}(?:名称|全称| name)? ?:`,
      "gi",
    );
  }

  rolesIn(text: string): string[] {
    return (text.match(this.#roles) ?? []).map((role) => role.replace(/(?<=[甲乙丙丁]) +/, ""));
  }

  /** Where the name is, for a label with nothing after it: in the next cell, on a line of its own, or nowhere. */
  #below(line: Line, next: Line | undefined): { line: Line; from: number } | undefined {
    if (!next || this.rolesIn(next.text.slice(0, 8)).length > 0) return undefined;
    const field = NAME_FIELD.exec(next.text);
    if (field) return { line: next, from: field[0].length };
    const isName = line.row
      ? line.row.includes(next) && !/名称|姓名/.test(next.text)
      : !next.text.includes(":") && next.text.length < 80 && COMPANY.test(next.text);
    return isName ? { line: next, from: 0 } : undefined;
  }

  /** A table with a column for each side, and a row for their names. */
  tabled(line: Line, lines: readonly Line[]): Naming[] {
    const { cell } = line.block;
    const heads =
      line.row?.filter(
        ({ text }) =>
          this.rolesIn(text).length > 0 &&
          /^(?:the)?[ ()/一-龥]{0,8}$/i.test(text.replace(this.#roles, "")) &&
          !/的|名称/.test(text),
      ) ?? [];
    if (!cell || heads.length < 2 || !heads.includes(line)) return [];
    const below = lines
      .slice(line.index + 1, line.index + 40)
      .filter(({ block }) => block.cell?.table === cell.table && block.cell.column === cell.column);
    const holder =
      below.find(({ row, text }) => /名称|姓名|全称|\bname\b/i.test(`${row?.[0]?.text} ${text.slice(0, 14)}`)) ??
      below[0];
    const start = NAME_FIELD.exec(holder?.text ?? "")?.[0].length ?? 0;
    return holder ? [{ aliases: this.rolesIn(line.text), line: holder, start, end: holder.text.length }] : [];
  }

  /** `甲方（买方）：某公司`, `Seller: Acme Ltd`, and the same across two cells. */
  labelled(line: Line, next: Line | undefined): Naming[] {
    const isHeadCell = line.row !== undefined && line.text.length < 24 && !line.text.includes(":");
    const labels = [...(isHeadCell ? `${line.text}:` : line.text.slice(0, 400)).matchAll(this.#label)];
    // A contract that has lost its line breaks has its title in front of the first label.
    if (!/^[\s\d.、()]*$|^ *[^，。:]{0,24}(?:合同|协议)书?[ 。]*$/.test(line.text.slice(0, labels[0]?.index)))
      return [];
    return labels.flatMap(({ index, 0: label }, place): Naming[] => {
      const own = { line, from: Math.min(line.text.length, index + label.length) };
      const below = line.text.slice(own.from).trim() === "" ? this.#below(line, next) : undefined;
      if (isHeadCell && !below) return [];
      const { line: holder, from } = below ?? own;
      const rest = holder.text.slice(from, below ? undefined : labels[place + 1]?.index);
      const value = rest.slice(0, AFTER_NAME.exec(rest)?.index);
      const name = value.trim();
      if (/^(?:应|负责|有权|须|指|是指)|\b(?:shall|will|means)\b/.test(name)) return [];
      const start = from + (name ? value.indexOf(name) : 0);
      const [note = ""] = /\((?:以下|下称|简称)[^()]*\)/.exec(rest) ?? [];
      const aliases = [...this.rolesIn(label + note), ...(/"([^"]+)"/.exec(note)?.slice(1) ?? [])];
      return [{ aliases, line: holder, start, end: start + (name || value).length }];
    });
  }

  /** `between Acme Ltd, a company … ("Buyer")` and `某公司（以下简称“甲方”）`. `isListed`: the line before ended in "between". */
  defined(line: Line, isListed: boolean): Naming[] {
    const { text } = line;
    const opening =
      /\b(?:[Bb]etween|BETWEEN|among)\b:?|\b(?:made|into|signed|executed)\b[^.]{0,80}?\bby(?= [A-Z[_{])|(?<=^|合同|协议)由/.exec(
        text,
      );
    let from = opening ? opening.index + opening[0].length : 0;
    const namings: Naming[] = [];
    for (const { index, 0: note } of text.matchAll(SHORT_NAME)) {
      if (index < from) continue;
      const roles = this.rolesIn(note);
      const quoted = [...note.matchAll(/"([^"]{1,40}?)[,.]?"/g)].map(([, alias = ""]) => alias.replace(/^the /, ""));
      const aliases = (quoted.length > 0 ? quoted : roles).filter(
        (alias) => roles.includes(alias) || !NOT_A_PARTY.test(alias),
      );
      const lead = text.slice(from, index);
      const start =
        from +
        (/^[\s,;:、，]*(?:(?:[a-z]+ ){0,6}(?:and|to|with)\b|AND\b|[与和及])?[\s,:]*(?:\(?\d[).] *)?/.exec(lead)?.[0]
          .length ?? 0);
      const name = text
        .slice(start, index)
        .replace(DESCRIPTION, "")
        .replace(/[\s,]+$/, "");
      const looksNamed =
        /^(?:[A-Z\d[{_【一-龥]|xx|$)/.test(name) &&
        name.length < 100 &&
        !/:|\b[a-z]{2,} [a-z]{2,} [a-z]{2,}\b/.test(name);
      const isPreamble =
        (opening || isListed || (line.clause < 0 && COMPANY.test(name.slice(-12)))) &&
        namings.length < 2 &&
        (name !== "" || roles.length > 0);
      if (aliases.length > 0 && looksNamed && (roles.length > 0 || isPreamble))
        namings.push({ aliases, line, start, end: start + name.length });
      from = index + note.length;
    }
    return namings;
  }

  /** `培训机构：某公司（下称“某”）`: a label that is no known role, before a company's name. */
  described(line: Line): Naming[] {
    const found =
      /^ *([一-龥]{1,5}(?:方|人|单位|机构|商)) *: *([^(，；:]{4,40}?)(?: *\((?:以下|下|简)[^()"]*"([^"]+)"\))?[。；]? *$/d.exec(
        line.text,
      );
    const [, label = "", name = "", alias] = found ?? [];
    const [start = 0, end = 0] = found?.indices?.[2] ?? [];
    return COMPANY.test(name) && !/联系|开户|收款|委托代理|见证|监理/.test(label)
      ? [{ aliases: alias ? [alias, label] : [label], line, start, end }]
      : [];
  }

  /** `between Acme Ltd and Bolt Inc.`, with no short names. */
  bare(line: Line): Naming[] {
    const name = String.raw`((?:[A-Z][\w&'.-]*,? ){0,5}[A-Z][\w&'.-]*|\{[^{}]+\}|\[[^\[\]]+\]|_{2,})`;
    const found = new RegExp(
      `\\bbetween ${name}(?:, [^.]{1,150}?)?,? and (?:${name}|([a-z]+(?: [a-z]+){0,2})(?=\\.))`,
      "d",
    ).exec(line.text);
    return [found?.indices?.[1], found?.indices?.[2] ?? found?.indices?.[3]].flatMap((range, index): Naming[] => {
      const written = range ? line.text.slice(...range).replace(/[,.]$/, "") : "";
      const [role] = this.rolesIn(written.replaceAll("_", " "));
      if (!range || role?.length === written.length || /^(?:the|its|any|all|each|other) /.test(written)) return [];
      const alias = role ?? (/^[A-Z]/.test(written) ? (written.split(/[ ,]/)[0] as string) : `Party ${"AB"[index]}`);
      return [{ aliases: [alias], line, start: range[0], end: range[0] + written.length }];
    });
  }
}
