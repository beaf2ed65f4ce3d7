import { z } from "zod";
import { VERSION } from "../../runtime/release.js";
import type { Route } from "./route.js";
import { Failure } from "./shapes.js";

type Schema = Record<string, unknown>;

/** Turns shapes into JSON Schema, and gathers those that have a name. */
class Schemas {
  readonly named: Schema = {};

  of(shape: z.ZodType, io: "input" | "output"): Schema {
    // Later versions may add to a reply, so none is described as closed.
    const override = ({ jsonSchema }: { jsonSchema: Schema }): void => {
      if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      delete jsonSchema.id;
    };
    const text = JSON.stringify(z.toJSONSchema(z.tuple([shape]), { io, override, unrepresentable: "any" }));
    const { $defs, prefixItems } = JSON.parse(text.replaceAll('"#/$defs/', '"#/components/schemas/'));
    Object.assign(this.named, $defs);
    return prefixItems[0];
  }
}

function parametersOf({ path, query, headers = {} }: Route, schemas: Schemas): Schema[] {
  const text = { type: "string" };
  const inQuery = query instanceof z.ZodObject ? Object.entries<z.ZodType>(query.shape) : [];
  return [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: "path", required: true, schema: text })),
    ...inQuery.map(([name, shape]) => ({ name, in: "query", schema: schemas.of(shape, "input") })),
    ...Object.entries(headers).map(([name, description]) => ({ name, in: "header", description, schema: text })),
  ];
}

const FILE = { type: "string", format: "binary" };
const FORM = { type: "object", properties: { file: { type: "array", items: FILE } }, required: ["file"] };

function contentOf(shape: z.ZodType | readonly string[], schemas: Schemas, io: "input" | "output"): Schema {
  if (shape instanceof z.ZodType) return { "application/json": { schema: schemas.of(shape, io) } };
  const schemaOf = (type: string): Schema => (/form/.test(type) ? FORM : /octet/.test(type) ? FILE : {});
  return Object.fromEntries(shape.map((type) => [type, { schema: schemaOf(type) }]));
}

function operationOf(route: Route, schemas: Schemas): Schema {
  const { name, summary, role, body, reply, statuses = { 200: "Done." } } = route;
  const content = contentOf(typeof reply === "string" ? [reply] : reply, schemas, "output");
  const responses = Object.entries(statuses).map(([status, description]) => [
    status,
    status === "204" ? { description } : { description, content },
  ]);
  const failure = { description: "Refused or failed, with the cause.", content: contentOf(Failure, schemas, "output") };
  return {
    operationId: name,
    summary,
    ...(role === "anyone"
      ? { security: [] }
      : { description: `Needs the role ${role}, or a higher one.`, "x-role": role }),
    parameters: parametersOf(route, schemas),
    requestBody: body && { content: contentOf(body, schemas, "input") },
    responses: { ...Object.fromEntries(responses), default: failure },
  };
}

export function openApiOf(routes: readonly Route[]): Schema {
  const [schemas, paths] = [new Schemas(), {} as Record<string, Schema>];
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route, schemas) };
  return {
    openapi: "3.1.0",
    info: {
      title: "Loopwright",
      version: VERSION,
      description: "Words for people come in Chinese or English, by `Accept-Language`.",
    },
    // Relative to the document, so that it holds wherever the service is mounted.
    servers: [{ url: "." }],
    security: [{ token: [] }],
    paths,
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } }, schemas: schemas.named },
  };
}
