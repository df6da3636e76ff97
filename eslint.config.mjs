import js from "@eslint/js";
import typescript from "typescript-eslint";

// The way that data takes. A folder of provider/ imports only from the root's files and from the folders before it.
const ORDER = [
  "jvm",
  "connectors",
  "plan",
  "verdicts",
  "hadoop",
  "stores",
  "bundle",
  "planner",
  "targets",
  "journal",
  "rollout",
  "engine",
  "warehouse",
  "review",
  "hosts",
];

function refusing(files, up, folders, ...more) {
  const later = {
    regex: `^${up}(${[...folders, "sdk"].join("|")})(/|$)`,
    message: "See the order in docs/architecture.md.",
  };
  return { files: [files], rules: { "no-restricted-imports": ["error", { patterns: [later, ...more] }] } };
}

const pulumi = { group: ["@pulumi/*"], message: "Only its host knows Pulumi." };
const layers = [
  refusing("provider/*.ts", "\\.\\.?/", ORDER, pulumi),
  ...ORDER.map((folder, at) => refusing(`provider/${folder}/**`, "(\\.\\./)+", ORDER.slice(at + 1), pulumi)),
  refusing("provider/hosts/pulumi/**", "(\\.\\./)+", ["cli"]),
];

export default typescript.config(
  { ignores: ["dist", "bootstrap/target", "**/node_modules"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    rules: {
      "no-undef": "off",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["sdk/**/*.ts", "provider/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  ...layers,
  {
    files: ["tests/**"],
    rules: {
      "@typescript-eslint/no-explicit-any": "off",
      "@typescript-eslint/no-non-null-assertion": "off",
    },
  },
);
