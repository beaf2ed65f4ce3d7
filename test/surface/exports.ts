import { readFileSync } from "node:fs";
import ts from "typescript";
import { inRepo } from "../support/command.js";

const isInternal = (node) => ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");

/** Private members, those under a symbol of ours, and those marked `@internal`. */
function isHidden(member) {
  const { name } = member;
  const isOwnSymbol = name && ts.isComputedPropertyName(name) && !name.getText().startsWith("[Symbol.");
  return isInternal(member) || isOwnSymbol || (name && ts.isPrivateIdentifier(name));
}

/** The declarations of the built package, as far as its entry points lead. */
class Declarations {
  #checker;
  #printed = new Map();
  #printer = ts.createPrinter({ removeComments: true });

  constructor(checker) {
    this.#checker = checker;
  }

  #target(symbol) {
    return symbol.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(symbol) : symbol;
  }

  /** Takes in a symbol and all that its declaration names. Gives whether it is a value. */
  add(named) {
    const symbol = this.#target(named);
    for (const node of symbol.declarations ?? []) {
      const statement = ts.isVariableDeclaration(node) ? node.parent.parent : node;
      const isOurs = node.getSourceFile().fileName.startsWith(inRepo("dist/"));
      const isTopLevel = statement.parent && ts.isSourceFile(statement.parent);
      if (!isOurs || !isTopLevel || this.#printed.has(statement) || isInternal(statement)) continue;
      this.#printed.set(statement, undefined);
      this.#printed.set(statement, { name: symbol.name, text: this.#print(statement) });
    }
    return (symbol.flags & ts.SymbolFlags.Value) !== 0;
  }

  #print(statement) {
    const strip = (context) => {
      const visit = (node) => {
        if ((ts.isClassElement(node) || ts.isTypeElement(node)) && isHidden(node)) return undefined;
        if (node.kind === ts.SyntaxKind.ExportKeyword || node.kind === ts.SyntaxKind.DeclareKeyword) return undefined;
        const symbol = ts.isIdentifier(node) && this.#checker.getSymbolAtLocation(node);
        if (symbol) this.add(symbol);
        return ts.visitEachChild(node, visit, context);
      };
      return visit;
    };
    const [shown] = ts.transform(statement, [strip]).transformed;
    const text = this.#printer.printNode(ts.EmitHint.Unspecified, shown, statement.getSourceFile());
    // Where a declaration lives is no part of the surface.
    return text
      .replace(/import\("\.[^"]*"\)\./g, "")
      .replace(/^( {2})\1*/gm, (indent) => indent.slice(indent.length / 2));
  }

  get texts() {
    const order = ({ name }) => name.toLowerCase();
    const all = [...this.#printed.values()];
    return all.sort((a, b) => (order(a) === order(b) ? 0 : order(a) < order(b) ? -1 : 1)).map(({ text }) => text);
  }
}

/** What each entry point exports, and then every declaration that those lead to, by name. */
export function exportsReport() {
  const { exports } = JSON.parse(readFileSync(inRepo("package.json"), "utf8"));
  const files = Object.values(exports).flatMap(({ types }) => (types ? [inRepo(types)] : []));
  const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, strict: true, types: [] });
  const checker = program.getTypeChecker();
  const declarations = new Declarations(checker);
  const entries = Object.entries(exports).map(([path, { types }]) => {
    const title = `// loopwright${path.slice(1)}`;
    if (!types) return title;
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(inRepo(types))));
    const lines = symbols.map((symbol) => {
      const isValue = declarations.add(symbol) && !symbol.declarations.some(ts.isTypeOnlyExportDeclaration);
      return `export ${isValue ? "" : "type "}${symbol.name}`;
    });
    return [title, ...lines.sort()].join("\n");
  });
  return `${[...entries, "// Declarations", ...declarations.texts].join("\n\n")}\n`;
}
