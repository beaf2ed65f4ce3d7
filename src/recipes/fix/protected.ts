import { realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { isWithin } from "./reach.js";
import { allScriptsOf, isFile, isGlob } from "./scripts.js";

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

const escaped = (path: string): string => path.replace(/[\\*?[\]{}()!]/g, "\\$&");

/**
 * What a maker may not change, as globs in which the last match decides. `commands` are those that judge or ship its work.
 * Inside the subfolder a glob counts from there, and elsewhere from the top.
 */
export function protectedPaths(
  commands: readonly string[],
  { top, subfolder }: { top: string; subfolder: string },
  more: readonly string[],
  released: readonly string[],
): string[] {
  const folder = join(top, subfolder);
  const scripts = commands
    .flatMap((command) => allScriptsOf(command, folder))
    .flatMap((given) => {
      const path = isAbsolute(given) && isFile(given) ? realpathSync(given) : resolve(folder, given);
      if (!isWithin(path, top) || !(isFile(path) || isGlob(given))) return [];
      const local = relative(isWithin(path, folder) ? folder : top, path);
      return [`/${isFile(path) ? escaped(local) : local}`];
    });
  const defaults = Object.values(BY_ECOSYSTEM).flatMap((globs) => globs.split(" "));
  return [...defaults, ...scripts, ...released.map((glob) => `!${glob}`), ...more];
}
