export { type Broker, type BrokerMessage, type BrokerOptions, broker } from "./sources/broker.js";
export { type CronOptions, cron, type Tick } from "./sources/cron.js";
export { type FolderOptions, folder } from "./sources/folder.js";
export { type Page, type PollOptions, poll } from "./sources/poll.js";
export { type RedisStreamOptions, redisStream } from "./sources/redis/stream.js";
export type { Feed, Inlet, Meaning, Meanings, Message, Receipt, Source, SourceOptions } from "./sources/source.js";
export { type WebhookOptions, webhook } from "./sources/webhook.js";
