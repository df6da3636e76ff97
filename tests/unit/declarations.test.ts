import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { packageFile } from "../../provider/folders";

describe("the public declarations", () => {
  /** What the TypeScript that compiles a program without its own finds wrong, and imports of other packages. */
  function complaints(entries: string[], { withTypes }: { withTypes: boolean }): string[] {
    const bundled = createRequire(__filename)("@pulumi/pulumi/vendor/typescript@3.8.3/typescript");
    const program = bundled.createProgram(entries, {
      strict: true,
      target: bundled.ScriptTarget.ES2020,
      moduleResolution: bundled.ModuleResolutionKind.NodeJs,
      noResolve: !withTypes,
      types: [],
    });
    const ours = program.getSourceFiles().filter(({ fileName }: any) => fileName.startsWith(packageFile("dist")));
    assert.ok(ours.length > 1);
    return ours.flatMap((file: any) => {
      const problems = [
        ...program.getSyntacticDiagnostics(file),
        ...(withTypes ? program.getSemanticDiagnostics(file) : []),
      ];
      const messages = problems.map(({ messageText }) => bundled.flattenDiagnosticMessageText(messageText, "\n"));
      const imported: string[] = bundled.preProcessFile(file.text).importedFiles.map(({ fileName }: any) => fileName);
      // Of the provider, only the types of rules are public. They import nothing.
      const isPublic = /^@pulumi\/|^\.(?!.*\/provider\/)|\/provider\/warehouse\/rules$/;
      const foreign = imported.filter((name) => !isPublic.test(name));
      return [...messages, ...foreign].map((complaint) => `${file.fileName}: ${complaint}`);
    });
  }

  it("suit Pulumi's bundled TypeScript, and need no package but Pulumi's", () => {
    assert.deepEqual(complaints([packageFile("dist/sdk/index.d.ts")], { withTypes: true }), []);
  });

  // Their types would bring in the thousands of files of @pulumi/aws and @pulumi/kubernetes.
  it("of the components do so in their syntax and imports", () => {
    const files = ["dist/sdk/aws", "dist/sdk/kubernetes"].flatMap((folder) =>
      readdirSync(packageFile(folder)).map((name) => packageFile(folder, name)),
    );
    assert.deepEqual(
      complaints(
        files.filter((file) => file.endsWith(".d.ts")),
        { withTypes: false },
      ),
      [],
    );
  });
});
