import type { Json } from "../../journal/json.js";
import { checkKeys, checkName, type Duration, misuse, positiveMs } from "../../runtime/definition.js";
import { type BrokerOptions, broker } from "../broker.js";
import { SOURCE_KEYS, type Source, variablesIn } from "../source.js";
import { Connection } from "./connection.js";
import { Consumer } from "./consumer.js";

export interface RedisStreamOptions<Data = Json> extends Omit<BrokerOptions<Data>, "open"> {
  stream: string;
  /** `redis://user:password@host:6379/0`, or `rediss://` for TLS. */
  url?: string;
  /** In place of `url`: the environment variable that holds it. */
  urlEnv?: string;
  /** The consumer group, made at the stream's beginning if it is missing. Default: `loopwright-<loop>`. */
  group?: string;
  /** The field of an entry that holds its JSON. Default: `"data"`. */
  dataField?: string;
  /** The field by which entries are kept in order. Default: `"key"`. */
  keyField?: string;
  /** How long another consumer may hold an entry before this one takes it over. Default: `"10s"`. */
  reclaimAfter?: Duration;
}

const OWN_KEYS = ["stream", "url", "urlEnv", "group", "dataField", "keyField", "reclaimAfter", "batch"];

/** Takes the entries of a Redis stream, as one of a consumer group. It needs the package `@redis/client`. */
export function redisStream<Data = Json>(options: RedisStreamOptions<Data>): Source {
  checkKeys(options, [...SOURCE_KEYS, ...OWN_KEYS], "redis");
  const { stream, url, urlEnv, group, dataField = "data", keyField = "key", reclaimAfter = "10s", ...rest } = options;
  for (const [key, value] of Object.entries({ stream, group: group ?? "own", dataField, keyField }))
    checkName(value, `redis: ${key}`);
  if ((url === undefined) === (urlEnv === undefined)) throw misuse("redis needs one of url and urlEnv.");
  const secrets = urlEnv === undefined ? [] : variablesIn(urlEnv, "redis: urlEnv");
  const reclaimMs = positiveMs(reclaimAfter, "redis: reclaimAfter");
  const source = broker({
    name: "redis",
    ...rest,
    async open({ task }) {
      const address = urlEnv === undefined ? String(url) : process.env[urlEnv]?.trim();
      if (!address) throw misuse(`The URL of Redis is missing. Set ${urlEnv ?? "url"}.`);
      const settings = { stream, group: group ?? `loopwright-${task}`, dataField, keyField, reclaimMs };
      return new Consumer(await Connection.to(address), settings);
    },
  });
  return { ...source, kind: "redis", secrets };
}
