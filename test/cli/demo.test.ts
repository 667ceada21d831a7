import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";

// Elsewhere a browser is found outside PATH, and cannot be hidden.
test.runIf(process.platform === "linux")(
  "with neither Python nor a browser, the demo names both, and still approves, rejects, uses a skill and undoes",
  async () => {
    const bare = tempFolder();
    for (const name of ["bash", "ls", "mkdir", "mv", "rm"]) {
      const places = process.env.PATH.split(delimiter).map((folder) => join(folder, name));
      symlinkSync(places.find(existsSync), join(bare, name));
    }
    // A Python that does not work counts as none.
    writeFileSync(join(bare, "python3"), "#!/bin/sh\nexit 1", { mode: 0o755 });
    const { spawn } = await testCli(undefined, { env: { PATH: bare, PLAYWRIGHT_BROWSERS_PATH: tempFolder() } });
    const { stderr, exitCode } = await spawn(["demo", "--yes"]);
    expect(stderr.match(/^Skipped: .*/gm)).toEqual([
      "Skipped: Python was not found.",
      "Skipped: Chrome or Edge was not found.",
    ]);
    expect(stderr).toMatch(/→ yes.*cat\.jpg.*→ no.*read_skill file-organizer.*Moved all 3.*\/undo.*Three years/s);
    expect(exitCode).toBe(0);
  },
);
