import { readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";

/** Tests, what configures or launches them, and new files that would be loaded in a test runner's place. */
const BY_ECOSYSTEM = {
  any: "test tests Test Tests spec specs e2e testdata *.test.* *.spec.* *_test.* *_spec.* *-test.* test_*.* test-*.* test.* tests.* *.snap *.golden *.feature *.bats .github .gitlab-ci.yml",
  runners:
    "Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.y*ml CMakeLists.txt CTestTestfile.cmake CTestCustom.cmake meson.build BUILD BUILD.bazel .bazelrc",
  javascript:
    "__tests__ __mocks__ __snapshots__ __fixtures__ package.json package.yaml .npmrc .yarnrc* .pnpmfile.cjs pnpm-workspace.yaml deno.json* bunfig.toml tsconfig*.json turbo.json nx.json {jest,vitest,vite,ava,babel,playwright,cypress}.{config,setup,workspace}.* karma.conf.* setupTests.* .mocharc* .babelrc* .swcrc .taprc .nycrc* .c8rc*",
  python:
    "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py setup.cfg setup.py pyproject.toml .coveragerc *.pth *.pyc *.dist-info *.egg-info {sitecustomize,usercustomize,pytest,_pytest,pluggy,unittest,doctest}{,.py}",
  go: "go.mod go.work",
  rust: "Cargo.toml .cargo build.rs rust-toolchain* nextest.toml",
  jvm: "*Test.{java,kt,scala,groovy} *Tests.{java,kt} pom.xml .mvn mvnw *.gradle *.gradle.kts gradle gradle.properties gradlew build.sbt junit-platform.properties testng.xml",
  ruby: "Rakefile Gemfile .rspec*",
  php: "*Test.php phpunit*.xml* composer.json",
  dotnet: "*.Tests *Tests.cs *.csproj *.sln *.runsettings Directory.Build.*",
  others: "mix.exs Package.swift pubspec.yaml dart_test.yaml",
};

const INTERPRETER = /^(sh|bash|zsh|dash|node|tsx|ts-node|bun|deno|python[\d.]*|pytest|ruby|perl|php|lua|Rscript)$/;

/** The words of a shell command, without their quotes. It is a guess that decides what to protect or show, never what to run. */
export const wordsOf = (command: string): string[] =>
  (command.match(/"[^"]*"|'[^']*'|[^\s"';&|<>()]+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/s, "$2"));

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function packageScripts(folder: string): Record<string, unknown> {
  try {
    return (
      (JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as { scripts?: Record<string, unknown> })
        .scripts ?? {}
    );
  } catch {
    return {};
  }
}

/** The scripts that a command starts: `./check.sh`, `node verify.js`, and those behind `npm test`. */
function scriptsOf(command: string, folder: string, seen = new Set<string>()): string[] {
  return command.split(/&&|[;|\n]/).flatMap((part) => {
    const [program = "", ...rest] = wordsOf(part).filter((word) => !/^(-|\w+=|(npx|env|run|exec)$)/.test(word));
    if (/^(npm|pnpm|yarn)$/.test(program) && rest[0] && !seen.has(rest[0])) {
      seen.add(rest[0]);
      const scripts = packageScripts(folder);
      return ["pre", "", "post"].flatMap((when) => scriptsOf(String(scripts[when + rest[0]] ?? ""), folder, seen));
    }
    const script = INTERPRETER.test(posix.basename(program))
      ? rest.find((word) => isFile(join(folder, word)))
      : program;
    return script && !script.startsWith("/") && isFile(join(folder, script)) ? [posix.normalize(script)] : [];
  });
}

const escaped = (path: string): string => path.replace(/[\\*?[\]{}()!]/g, "\\$&");

/** What a maker may not change, as globs in which the last match decides. */
export function protectedPaths(
  test: string,
  place: { folder: string; subfolder: string },
  more: readonly string[],
  released: readonly string[],
): string[] {
  const scripts = scriptsOf(test, place.folder).map((path) =>
    path.startsWith("../") ? posix.join(place.subfolder, path) : path,
  );
  const defaults = Object.values(BY_ECOSYSTEM).flatMap((globs) => globs.split(" "));
  return [...defaults, ...scripts.map((path) => `/${escaped(path)}`), ...released.map((glob) => `!${glob}`), ...more];
}
