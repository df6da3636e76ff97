import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import { findOnPath, root } from "./commands.mjs";

const version = "v3.277.0";
const linkerFlags = `-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${version}`;
const dynamicProviderHost = "pulumi-resource-pulumi-nodejs";

// `go install` refuses Pulumi's modules for their `replace` directives, so each has a wrapper module in tools/pulumi.
const programs = {
  pulumi: { wrapper: "cli", goPackage: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi" },
  "pulumi-language-nodejs": {
    wrapper: "language-nodejs",
    goPackage: "github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs",
  },
  "pulumi-language-yaml": {
    wrapper: "language-yaml",
    goPackage: "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml",
  },
};

/** The `pulumi` on PATH, else one built under `cache` with a host for `language`. */
export function findPulumi(cache, language = "nodejs") {
  const installed = findOnPath("pulumi");
  if (installed) return installed;

  const folder = path.join(cache, version);
  mkdirSync(folder, { recursive: true });
  const publish = (name, make) => {
    const file = path.join(folder, name);
    if (existsSync(file)) return;
    const draft = `${file}.${process.pid}`;
    make(draft);
    chmodSync(draft, 0o755);
    renameSync(draft, file);
  };
  for (const name of ["pulumi", `pulumi-language-${language}`]) publish(name, (file) => build(name, file));
  publish(dynamicProviderHost, copyDynamicProviderHost);
  return path.join(folder, "pulumi");
}

function build(name, file) {
  if (!findOnPath("go")) {
    throw new Error(
      "The Pulumi CLI is not on PATH. Install it (https://www.pulumi.com/docs/install/), " +
        "or install Go 1.26 or later and it will be built for you.",
    );
  }
  console.error(`Building ${name} from Pulumi's Go modules. This happens once, and can take several minutes.`);
  const { wrapper, goPackage } = programs[name];
  go(wrapper, ["build", "-buildvcs=false", "-ldflags", linkerFlags, "-o", file, goPackage]);
}

function copyDynamicProviderHost(file) {
  const sdk = JSON.parse(go("cli", ["mod", "download", "-json", "github.com/pulumi/pulumi/sdk/v3"]));
  copyFileSync(path.join(sdk.Dir, "nodejs", "dist", dynamicProviderHost), file);
}

function go(wrapper, args) {
  return execFileSync("go", args, { cwd: path.join(root, "tools", "pulumi", wrapper), stdio: "pipe" }).toString();
}
