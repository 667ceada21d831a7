import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

// The source is only parsed, because building a whole program for the type checker takes many seconds.
const parsed = new Map<string, ts.SourceFile>();
function parse(path: string) {
  if (!parsed.has(path)) parsed.set(path, ts.createSourceFile(path, readFileSync(path, "utf8"), 99, true));
  return parsed.get(path);
}

/** The file of ours that an import or export names. */
function source({ moduleSpecifier, parent }) {
  const name = moduleSpecifier?.text;
  return name?.startsWith(".") ? parse(resolve(dirname(parent.fileName), name.replace(/js$/, "ts"))) : undefined;
}

/** Our own declaration of a name that the file uses. */
function declarationOf(name: string, file?: ts.SourceFile) {
  for (const statement of file?.statements ?? []) {
    if (statement.name?.text === name) return statement;
    const passed = (statement.importClause?.namedBindings ?? statement.exportClause)?.elements;
    const found = passed?.find((each) => each.name.text === name);
    if (found && statement.moduleSpecifier)
      return declarationOf((found.propertyName ?? found.name).text, source(statement));
  }
}

function exportsOf(file: ts.SourceFile) {
  return file.statements
    .filter(ts.isExportDeclaration)
    .flatMap(
      (each) =>
        each.exportClause?.elements.map(({ name }) => declarationOf(name.text, file)) ?? exportsOf(source(each)),
    );
}

test("every type that a public signature mentions is exported", () => {
  const exported = new Set(exportsOf(parse(resolve(import.meta.dirname, "../src/index.ts"))));
  const mentioned = new Set(exported);
  function visit(node: ts.Node) {
    if (ts.isBlock(node)) return;
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isExpressionWithTypeArguments(node) && node.expression;
    const declaration = name && declarationOf(name.getText(), node.getSourceFile());
    if (declaration) mentioned.add(declaration);
    ts.forEachChild(node, visit);
  }
  for (const declaration of mentioned) visit(declaration);

  const missing = [...mentioned].filter((each) => !exported.has(each));
  expect(missing.map((each) => `${each.name.text} in ${each.parent.fileName}`)).toEqual([]);
  expect(exported.size).toBeGreaterThan(40);
});
