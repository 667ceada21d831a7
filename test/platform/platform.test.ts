import { execFileSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { foldersInRegistryExport, userFolders } from "../../src/platform/folders.js";
import { findPython } from "../../src/platform/python.js";
import { findShell } from "../../src/platform/shell.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";

afterEach(() => vi.unstubAllEnvs());

test.runIf(process.platform === "linux")(
  "Desktop and Downloads are where XDG says, or in the usual place",
  async () => {
    const home = tempFolder({ ".config/user-dirs.dirs": '# XDG_DOWNLOAD_DIR="/old"\nXDG_DESKTOP_DIR="$HOME/桌面"\n' });
    vi.stubEnv("HOME", home);
    vi.stubEnv("XDG_CONFIG_HOME", "");
    expect(await userFolders()).toEqual({ desktop: join(home, "桌面"), downloads: join(home, "Downloads") });
  },
);

test("moved folders are read from a Windows registry export with their Chinese names", () => {
  const bytes = Buffer.from("%USERPROFILE%\\OneDrive\\桌面\0", "utf16le").toString("hex").match(/../g);
  const text = [
    `"Desktop"=hex(2):${bytes.slice(0, 20)},\\`,
    `  ${bytes.slice(20)}`,
    '"{374DE290-123F-4565-9164-39C4925E467B}"="D:\\\\下载"',
  ].join("\r\n");
  expect(foldersInRegistryExport(text, { USERPROFILE: "C:\\Users\\小明" })).toEqual({
    desktop: "C:\\Users\\小明\\OneDrive\\桌面",
    downloads: "D:\\下载",
  });
});

test("on Windows the shell is Git's bash or PowerShell, never WSL's bash", () => {
  const disk = tempFolder({
    "System32/bash.exe": "",
    "Git/cmd/git.exe": "",
    "Git/usr/bin/bash.exe": "",
    "7/pwsh.exe": "",
  });
  const shellWith = (folder: string) => findShell({ PATH: join(disk, folder) }, "win32");
  expect(shellWith("Git/cmd").argv("ls")[0]).toBe(join(disk, "Git/usr/bin/bash.exe"));
  expect(shellWith("7").name).toBe("PowerShell");
  expect(shellWith("System32").name).toBe("Windows PowerShell 5.1");
});

test("Python is found by running it, past a stub that only has its name", async (context) => {
  needs(context, "python3");
  const real = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  const PATH = tempFolder({ python3: "#!/bin/sh\necho Python was not found; exit 49" });
  chmodSync(join(PATH, "python3"), 0o755);
  expect(await findPython({ PATH })).toBeUndefined();
  symlinkSync(real, join(PATH, "python"));
  expect(await findPython({ PATH })).toMatchObject({ version: expect.stringMatching(/^3\.\d+/) });
});
