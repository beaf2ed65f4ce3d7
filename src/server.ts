export type { Limits } from "./server/limits.js";
export type { LoopSettings, ServedLoopOptions } from "./server/loop-options.js";
export type { NotifyOptions } from "./server/notify/hook.js";
export type { Role } from "./server/roles.js";
export { openService, type Service, type ServiceOptions } from "./server/service.js";
export type { Token } from "./server/tokens.js";
export type { TaskOrRecipe } from "./sources/task-or-recipe.js";
