export type { BusinessFields } from "./telemetry/disclosure.js";
export type { Detail, Log } from "./telemetry/log.js";
export { type Telemetry, type TelemetryOptions, telemetry, type WatchedLoop } from "./telemetry/telemetry.js";
