import picomatch from "picomatch";

function matcherFor(pattern: string): (path: string) => boolean {
  const bare = pattern.replace(/\/+$/, "");
  const glob = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
  if (bare === "." || glob === "") return () => true;
  return picomatch([glob, `${glob}/**`], { dot: true, nonegate: true, noextglob: true });
}

/**
 * Tests paths against globs that work much as in `.gitignore`: one without a `/` matches at any depth, a folder stands
 * for all that is in it, `!` takes paths out again, and the last that matches decides.
 */
export function matching(patterns: readonly string[]): (path: string) => boolean {
  const rules = patterns.map((pattern) => {
    const holds = !pattern.startsWith("!");
    return { holds, matches: matcherFor(holds ? pattern : pattern.slice(1)) };
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.holds ?? false;
}
