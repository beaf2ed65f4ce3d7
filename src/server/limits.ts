import { checkKeys, count } from "../runtime/definition.js";
import { MAX_FILE_BYTES } from "../sources/tables/table.js";

export interface Limits {
  /** Of a JSON body or a webhook. Default: 1 MB. */
  bodyBytes: number;
  /** Of an upload. Default: 64 MB. */
  uploadBytes: number;
  /** Requests a second for each viewer's or approver's token, with bursts of twice as many. Default: 50. */
  rate: number;
  /** The same for each admin's token and each webhook, which programs use. Default: 5,000. */
  programRate: number;
  /** While this many of a loop's runs wait for a worker, starts and uploads are refused. Default: 100,000. */
  backlog: number;
  /** Runs that are followed at once. Default: 200. */
  streams: number;
}

const DEFAULTS: Limits = {
  bodyBytes: 1024 * 1024,
  uploadBytes: MAX_FILE_BYTES,
  rate: 50,
  programRate: 5000,
  backlog: 100_000,
  streams: 200,
};

export function limitsOf(given: Partial<Limits> = {}): Limits {
  checkKeys(given, Object.keys(DEFAULTS), "limits");
  const limits = { ...DEFAULTS };
  for (const name of Object.keys(limits) as (keyof Limits)[])
    limits[name] = count(given[name] ?? limits[name], `limits: ${name}`);
  return limits;
}
