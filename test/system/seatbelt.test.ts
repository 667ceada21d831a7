import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { loadSeatbelt } from "../../src/tools/sandbox/native/seatbelt.js";
import { tempFolder } from "../support/folders.js";

// Seatbelt itself exists only on macOS. This reads what the real library would hand to it.
test("Seatbelt's profile opens the view and nothing else, and the command arrives as it was", async () => {
  const work = tempFolder();
  const view = {
    writable: [work],
    readable: [],
    readOnly: [join(work, "a [1]")],
    hidden: [join(work, ".env")],
    large: [],
  };
  const launch = { argv: ["/bin/echo", "it's $HOME 好"], cwd: work, env: {} };
  const seatbelt = await loadSeatbelt(await loadSettings());
  const { argv, cleanUp } = await seatbelt.confine(launch, view, true);
  await cleanUp();
  const words = execFileSync("/bin/sh", ["-c", argv[2].replace("exec", "printf '%s\\0'")], { encoding: "utf8" }).split(
    "\0",
  );
  const [profile, shell, ...rest] = words.slice(words.indexOf("/usr/bin/sandbox-exec") + 2, -1);
  expect(execFileSync(shell, rest, { encoding: "utf8" })).toBe("it's $HOME 好\n");

  const rules = (kind: string) => profile.split(/\n(?=\()/).filter((rule) => rule.startsWith(`(${kind}\n`));
  expect(profile).toContain("(deny default");
  expect(profile).not.toMatch(/\(allow network/);
  expect(rules("deny file-read*")).toEqual([
    expect.stringContaining('(subpath "/")'),
    expect.stringContaining(`${work}/.env`),
  ]);
  expect(rules("allow file-write*").join()).toContain(`(subpath "${work}")`);
  const patterns = [
    ...rules("deny file-write*")
      .join()
      .matchAll(/\(regex (".*")\)/g),
  ].map(([, text]) => new RegExp(JSON.parse(text)));
  expect(["a [1]/b", "c"].map((name) => patterns.some((pattern) => pattern.test(join(work, name))))).toEqual([
    true,
    false,
  ]);
  await expect(seatbelt.confine(launch, { ...view, writable: [join(work, "[x]")] }, true)).rejects.toThrow(
    "cannot be given",
  );
});
