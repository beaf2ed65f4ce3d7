// Starts the stand-in supplier, to try the protocol or compare an adapter with it. It books nothing real.
import { parseArgs } from "node:util";
import { serveStandIn } from "loopwright/recipes/booking";

const options = {
  port: { type: "string", default: "4690" },
  file: { type: "string", default: "loopwright-out/booking/stand-in.sqlite" },
  "hold-seconds": { type: "string", default: "1800" },
};

try {
  const { port, file, "hold-seconds": seconds } = parseArgs({ options }).values;
  const token = process.env.LOOPWRIGHT_SUPPLIER_TOKEN;
  const { url } = await serveStandIn({ file, port: Number(port), holdSeconds: Number(seconds), token });
  console.log(`A stand-in supplier, which books nothing real, is at ${url} and keeps its books in ${file}`);
} catch (error) {
  console.error(`${error.message}\nIt takes --port, --file and --hold-seconds.`);
  process.exitCode = 2;
}
