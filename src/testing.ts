export { type TestClock, testClock } from "./testing/clock.js";
export {
  type ScriptedModel,
  type ScriptedReply,
  type ScriptedRequest,
  type ScriptedTurn,
  scriptedModel,
} from "./testing/scripted-model.js";
