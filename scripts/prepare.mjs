// npm runs this after an install in the checkout, and before it packs or links it.
import "./lockfile.mjs";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { install, root, run } from "./checkout.mjs";

const { npm_command: command, npm_package_json: manifest, INIT_CWD, _PACOTE_NO_PREPARE_: fromGit } = process.env;

// To install from Git, npm installs in a clone and then packs it, and runs this for each. The second is enough.
if (fromGit && INIT_CWD && realpathSync(INIT_CWD) === resolve(root)) process.exit(0);

if (command === "link") {
  // That is for the command, which needs no type declarations, and so no TypeScript.
  install({ devTools: false });
  run("scripts/build.mjs");
} else {
  install({ devTools: true });
  run("scripts/build.mjs", "--release");
  const { copyBundledPackages, trimBundledPackages } = await import("./package/trim.mjs");
  trimBundledPackages(root);
  // npm leaves out all `bundleDependencies` if it reaches the folder through a symbolic link. It clones a Git URL
  // into its cache, and many people have that, or their home folder, behind a link.
  const packing = command === "pack" || root.includes("_cacache");
  if (packing && manifest && realpathSync(manifest) !== manifest) copyBundledPackages(root);
}
