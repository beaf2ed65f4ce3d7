// Tidies a shop's product listings, and has a person approve each before it is published.
// Serve it with `loopwright serve examples/listings.ts`, and give it a JSON file of listings.
import { recipe, task, tool, type Views } from "loopwright";
import { z } from "zod";

const Listing = z.object({
  id: z.string(),
  text: z.string(),
  price_minor: z.int().positive(),
  stock: z.array(z.object({ size: z.string(), count: z.int() })).default([]),
});

const publish = tool({
  name: "publish",
  input: Listing,
  effect: "idempotent",
  approval: ({ id }) => ({ en: `Publish ${id}?`, zh: `是否发布 ${id}？` }),
  editable: ["text", "price_minor"],
  // A real shop would call its platform here.
  run: ({ text, price_minor }) => ({ text, price_minor }),
});

const listings = task({
  name: "listings",
  input: Listing,
  run: (listing, ctx) => ctx.call("publish", publish, { ...listing, text: listing.text.replace(/\bbest-ever /gi, "") }),
});

const price = { label: { en: "Price", zh: "价格" }, format: "money", currency: "USD" } as const;

const views: Views = {
  result: [{ field: "price_minor", ...price }],
  panels: [
    { title: "Listing", fields: [{ field: "input.price_minor", ...price, strong: true }] },
    { title: "Wording", redline: { before: "input.text", after: "data.text" }, only: { tool: ["publish"] } },
    { title: "Wording", redline: { before: "input.text", after: "result.text" } },
    {
      title: "Stock",
      table: "input.stock",
      columns: [
        { field: "size", label: "Size", words: { S: "small", L: "large" } },
        { field: "count", label: "In stock" },
      ],
    },
  ],
  answers: { price_minor: { label: price.label, format: "money" } },
};

export default recipe({
  task: listings,
  views,
  outputs: ({ run }) =>
    run.status === "done"
      ? [{ name: "listing.txt", label: "As published", content: () => (run.result as { text: string }).text }]
      : [],
});
