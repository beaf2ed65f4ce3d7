import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isInside } from "./manifest.js";

/** The system's programs and libraries. `/usr/src` is not among them: containers keep applications there. */
const SYSTEM = /^(bin|sbin|lib\w*|share|include|local|\w+-linux-\w+)$/;
/** The files in `/etc` that programs need in order to start, and that hold no key. */
const SETTINGS =
  /^(alternatives|ld\.so\..*|ld-musl.*|passwd|group|hosts|nsswitch\.conf|resolv\.conf|host\.conf|gai\.conf|services|protocols|localtime|timezone|os-release|debian_version|mime\.types|fonts|terminfo|ca-certificates|crypto-policies|java.*|python.*|perl|php|R)$/;
const MORE_SETTINGS = [
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "pki/tls/certs",
  "pki/ca-trust",
  "maven/m2.conf",
  "maven/logging",
];
/** A folder with one of these is all one installation: a JDK, Go, conda, a virtual environment. */
const WHOLE = ["release", "go.env", "pkg/tool", "conda-meta", "pyvenv.cfg", "Cellar", "boot", "shims"];
const BESIDE_BIN = ["lib", "lib64", "libexec", "include"];

/** Variables that say where a toolchain is, or which version to use. */
export const TOOLCHAIN_VARIABLES =
  /^(JAVA_HOME|GO(ROOT|PATH|MODCACHE|TOOLCHAIN)|(CARGO|RUSTUP|VOLTA|GEM)_HOME|RUSTUP_TOOLCHAIN|(PYENV|RBENV)_(ROOT|VERSION)|DOTNET_ROOT|ASDF_(DATA_)?DIR|VIRTUAL_ENV|CONDA_PREFIX|GEM_PATH)$/;

const within = (folder: string, names: RegExp): string[] =>
  existsSync(folder) ? readdirSync(folder).flatMap((name) => (names.test(name) ? [join(folder, name)] : [])) : [];

export const searchPath = (): string[] =>
  (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));

export function onPath(program: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, program))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return statSync(file).isFile();
      } catch {
        return false;
      }
    });
}

export function systemPaths(): string[] {
  const etc = [...within("/etc", SETTINGS), ...MORE_SETTINGS.map((name) => `/etc/${name}`)];
  return [...within("/", /^(bin|sbin|lib\w*)$/), ...within("/usr", SYSTEM), "/nix/store", ...etc];
}

/** A folder of programs, with what they load. Keys lie beside some (`~/.cargo/bin`), so its parent is seldom taken whole. */
function installationOf(folder: string): string[] {
  const parent = dirname(folder);
  const packages = /^.*?\/node_modules(?=\/)/.exec(folder);
  if (packages) return [packages[0]];
  if (!/^(bin|shims)$/.test(basename(folder))) return [folder];
  if (WHOLE.some((name) => existsSync(join(parent, name))) && !isTooWide(parent)) return [parent];
  return [folder, ...BESIDE_BIN.map((name) => join(parent, name))];
}

const isTooWide = (path: string): boolean =>
  [homedir(), tmpdir(), "/usr", "/run", "/var", "/etc"].some((each) => isInside(each, path));

const home = (path: string): string => join(homedir(), path);
const isUsable = (path: string): boolean => isAbsolute(path) && !isTooWide(path) && existsSync(path);

/** What the programs on `PATH` need, with these programs wherever their links lead. */
export function toolchainPaths(programs: readonly string[]): string[] {
  const { RUSTUP_HOME = home(".rustup"), JAVA_HOME, GOROOT, GEM_HOME, DOTNET_ROOT } = process.env;
  const named = [RUSTUP_HOME, JAVA_HOME, GOROOT, GEM_HOME, DOTNET_ROOT].flatMap((path) => path ?? []);
  const linked = programs.flatMap((file) => (existsSync(file) ? [dirname(realpathSync(file))] : []));
  return [...[...searchPath(), ...linked].flatMap(installationOf), ...named].filter(isUsable);
}

/** Where packages that were downloaded are kept, and results that are slow to build again and of use only if writable. */
export function cachePaths(): { packages: string[]; builds: string[] } {
  const { CARGO_HOME = home(".cargo"), GOPATH = home("go"), GOMODCACHE = join(GOPATH, "pkg/mod") } = process.env;
  const packages = [join(CARGO_HOME, "registry"), join(CARGO_HOME, "git"), GOMODCACHE, home(".m2/repository")];
  return { packages: packages.filter(isUsable), builds: [home(".cache/go-build")].filter(isUsable) };
}
