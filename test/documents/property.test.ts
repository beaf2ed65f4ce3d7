import fc from "fast-check";
import { test } from "vitest";
import { blocksOf, changesFor, expectRoundTrip, textFile } from "./checks.js";
import { negotiatedDraft } from "./word.js";

const MARKDOWN = `# Lease of a *crane*

**出租人：**某公司
**Tenant:** ______

1. Rent is **due \\*monthly\\*** &amp; in [euros](https://example.com), by \`wire\`.
2. The <span class="term">Crane</span> stays on site.
   - It is ***not*** moved.

> Prices are [***].

| Item | Price |
|---|---|
| Crane<br>and jib | |
`;

const TEXT = `LEASE\r\n\r\n  1. The tenant shall keep the crane on the site named in the annex, and\r\n  shall not move it without the written consent of the owner, which is\r\n  not to be withheld.\r\n\r\n| Item | Price |\r\n|---|---|\r\n| 吊车 | |\r\n\r\nSigned: ____`;

const numRuns = Number(process.env.PROPERTY_RUNS ?? 60);

test.each([negotiatedDraft(), textFile("draft.md", MARKDOWN), textFile("draft.txt", TEXT)])(
  "whatever is changed in $name, rejecting gives the original, and accepting and the clean file give the result",
  async (file) => {
    const property = fc.asyncProperty(
      changesFor(await blocksOf(file)),
      async (changes) => void (await expectRoundTrip(file, changes)),
    );
    await fc.assert(property, { seed: 4, numRuns });
  },
);
