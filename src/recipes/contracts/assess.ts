import type { ContractQuestion, Matter, Waiver } from "./case.js";
import { wordingQuery } from "./editing/wording.js";
import type { Working } from "./editing/working.js";
import { faultsIn, type Opinion } from "./opinions.js";
import { sidesCalled } from "./reading/parties.js";
import type { Identified } from "./rules/check.js";
import { aliasOf, type Query, say } from "./rules/finding.js";

export interface Assessment {
  /** Errors first. What favours our side is here as a warning. */
  open: Identified[];
  waived: (Identified & Waiver)[];
  /** What no editor may touch. */
  kept: Identified[];
  side: number | undefined;
}

/** The findings that stand, once waivers and our side's interest are taken into account. */
export function assess(working: Working, { party, waivers }: Matter, opinions: readonly Opinion[] = []): Assessment {
  const { draft } = working;
  const side = party === undefined ? undefined : sidesCalled(draft.sides, party)[0];
  const result: Assessment = { open: [], waived: [], kept: [], side };
  for (const fault of [...working.faults, ...faultsIn(working, opinions)]) {
    const waiver = [fault.id, fault.rule]
      .filter((name) => Object.hasOwn(waivers, name))
      .map((name) => waivers[name])[0];
    const isOurs = side !== undefined && fault.favours === side;
    if (waiver || isOurs) result.kept.push(fault);
    if (waiver) result.waived.push({ ...fault, ...waiver });
    else if (isOurs) {
      const who = aliasOf(draft, side);
      const message = say(
        `对${who}有利，予以保留。${fault.message.zh}`,
        `In ${who}'s favour, so it is left as it is. ${fault.message.en}`,
      );
      result.open.push({ ...fault, severity: "warning", message, fix: undefined, queries: undefined });
    } else result.open.push(fault);
  }
  result.open.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  return result;
}

/** The errors that an editor can work on. Code alone needs a fix from the playbook. */
export function editable({ open }: Assessment, { isForm }: Matter, hasModel: boolean): Identified[] {
  return open.filter(
    ({ severity, fact, fix, mechanical }) =>
      severity === "error" && !fact && (mechanical || (!isForm && (hasModel || fix))),
  );
}

export interface Asked extends ContractQuestion {
  query: Query;
  fault: Identified;
}

/** Everything that a person could answer, in the order of the draft. */
export function queriesOf(working: Working, { open }: Assessment, { language }: Matter): Asked[] {
  const lineOf = ({ query, fault }: Asked): number =>
    typeof query.id === "string"
      ? (fault.span?.line ?? working.draft.lines.length)
      : query.id.span.line + query.id.span.start / 1e6;
  const asked = open.flatMap((fault) =>
    (fault.queries ?? (fault.severity === "error" ? wordingQuery(working.draft, fault) : [])).map(
      (query): Asked => ({
        id: working.nameOf(query),
        question: query.text[language],
        wording: query.text,
        optional: fault.severity !== "error",
        query,
        fault,
      }),
    ),
  );
  return [...new Map(asked.map((each) => [each.id, each])).values()].sort((a, b) => lineOf(a) - lineOf(b));
}
