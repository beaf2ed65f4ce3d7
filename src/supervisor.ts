export type { Load, MeasureQuery, Measures, ObjectiveStanding, Spread, Subject } from "./supervisor/measures/shapes.js";
