export type { Detail, Log } from "./telemetry/log.js";
export { type Telemetry, type TelemetryOptions, telemetry } from "./telemetry/telemetry.js";
