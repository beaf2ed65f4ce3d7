// Writes the JSON Schema again from the format's definition: npm run schema
import { writeFileSync } from "node:fs";
import { editorSchema } from "../dist/config/reading/format.js";

writeFileSync(new URL("loopwright.schema.json", import.meta.url), `${JSON.stringify(editorSchema(), null, 2)}\n`);
