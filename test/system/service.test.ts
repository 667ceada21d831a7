import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { launchdPlist, startupScript, systemdUnit } from "../../src/platform/service/files.js";
import { cliPath, testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";

const AWKWARD = `管家 100%h $HOME \${x} "it's" <a&b> \\n`;

/** Each reads a file as its system does. */
const readers = {
  systemd(text: string) {
    const words = (line: string) =>
      [...line.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, word]) =>
        word
          .replace(/\\(.)/g, (_, next) => (next === "n" ? "\n" : next))
          .replace(/%(.)/g, (_, next) => (next === "%" ? "%" : "?")),
      );
    const command = words(/^ExecStart=(.*)/m.exec(text)[1]).map((word) => word.replace(/\$(\$)|\$\{\w+\}/g, "$1"));
    const env = [...text.matchAll(/^Environment=(.*)/gm)].map(([, line]) => words(line)[0].split(/=(.*)/s, 2));
    return { command, env: Object.fromEntries(env) };
  },
  async launchd(text: string) {
    const script = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    const plist = JSON.parse((await execa("python3", ["-c", script], { input: text })).stdout);
    return { command: plist.ProgramArguments, env: plist.EnvironmentVariables };
  },
  windows(text: string) {
    const lines = [...text.matchAll(/^env\("(\w+)"\) = "((?:[^"]|"")*)"$/gm)];
    const env = Object.fromEntries(lines.map(([, name, value]) => [name, value.replaceAll('""', '"')]));
    const line: string = env[/shell\.Run\("%(\w+)%"/.exec(text)[1]];
    const command = [...line.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, word]) =>
      word.replace(/(\\+)\1(?:\\(")|$)|\\(")/g, "$1$2$3"),
    );
    return { command, env };
  },
};

function start({ command: [program, ...args], env }) {
  const child = execa(program, args, { env, extendEnv: false, cwd: "/", reject: false, all: true });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  return { child };
}

function awkwardFolder() {
  const folder = join(tempFolder(), AWKWARD);
  mkdirSync(folder);
  return folder;
}

const logOf = (home: string) => readFileSync(join(home, "logs", "service.log"), "utf8");

async function urlOf(home: string) {
  await expect.poll(() => logOf(home)).toMatch(/http:\S+/);
  return /http:\S+/.exec(logOf(home))[0];
}

test.for([
  ["systemd", systemdUnit],
  ["launchd", launchdPlist],
  ["windows", startupScript],
] as const)("the command in the file for %s serves under an empty environment", async ([system, generate], context) => {
  const [home, workspace] = [awkwardFolder(), awkwardFolder()];
  const program = join(workspace, "node");
  symlinkSync(process.execPath, program);
  const args = [cliPath, "serve", "--service", "--port", "0", "--workspace", workspace];
  const text = generate({ program, args, env: { HOME: tempFolder(), CLAWGRAPH_HOME: home, LANG: "zh_CN.UTF-8" } });
  start(await readers[system](text));
  const url = await urlOf(home);
  expect(logOf(home)).toContain("已在");
  const [, token] = /TOKEN="(.*)"/.exec(readFileSync(join(home, ".env"), "utf8"));
  const status = await fetch(`${url}/api/status`, { headers: { authorization: `Bearer ${token}` } });
  expect(await status.json()).toMatchObject({ workspace });
  if (system !== "systemd") return;

  needs(context, "systemd-analyze");
  const folder = tempFolder({ "clawgraph.service": text });
  const verify = ["--user", "verify", join(folder, "clawgraph.service")];
  expect((await execa("systemd-analyze", verify, { env: { XDG_RUNTIME_DIR: folder }, all: true })).all).toBe("");
});

test.skipIf(process.platform !== "linux")(
  "install, status and remove, with no key in the unit or the log",
  async () => {
    const [bin, config, home] = [
      tempFolder({ systemctl: '#!/bin/sh\necho "$@" >> "$0.calls"\n' }),
      tempFolder(),
      awkwardFolder(),
    ];
    chmodSync(join(bin, "systemctl"), 0o755);
    mkdirSync(join(home, "logs"));
    writeFileSync(join(home, "logs", "service.log"), "x".repeat(1_000_000));
    const env = {
      PATH: bin + delimiter + process.env.PATH,
      XDG_CONFIG_HOME: config,
      OPENAI_API_KEY: "sk-only-in-the-shell",
      HTTP_PROXY: "http://127.0.0.1:1",
      HTTPS_PROXY: "http://me:hunter2@127.0.0.1:1",
    };
    const { clawgraph, json } = await testCli(undefined, { home, env });
    const calls = () => readFileSync(join(bin, "systemctl.calls"), "utf8");
    const file = join(config, "systemd", "user", "clawgraph.service");
    expect(await json("service", "status")).toMatchObject({ installed: false, running: false, exitCode: 1 });

    const installing = clawgraph(["service", "install", "--port", "0"]);
    await expect.poll(calls).toBe("--user daemon-reload\n--user enable --now clawgraph.service\n");
    const unit = readFileSync(file, "utf8");
    expect(unit).not.toMatch(/sk-only|hunter2/);
    expect(readers.systemd(unit).env).toMatchObject({ PATH: expect.stringContaining(bin), HTTP_PROXY: env.HTTP_PROXY });
    const { child } = start(readers.systemd(unit));
    const { stdout, stderr, exitCode } = await installing;
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining("Running at http")]);
    for (const name of ["OPENAI_API_KEY", "HTTPS_PROXY"]) expect(stderr).toContain(name);
    expect(await json("service", "status")).toMatchObject({ installed: true, running: true, pid: child.pid });

    const reinstalling = clawgraph(["service", "install"], { cwd: tempFolder() });
    expect(await child).toMatchObject({ exitCode: 0, all: "" });
    await expect.poll(() => calls().match(/enable/g)).toHaveLength(2);
    expect(readFileSync(file, "utf8")).toBe(unit);
    const restarted = start(readers.systemd(unit));
    expect((await reinstalling).exitCode).toBe(0);

    expect((await clawgraph(["service", "remove"])).exitCode).toBe(0);
    expect([calls(), existsSync(file)]).toEqual([expect.stringContaining("disable --now"), false]);
    expect((await restarted.child).exitCode).toBe(0);
    expect(statSync(join(home, "logs", "service.log")).size).toBeLessThan(1000);
    const [, token] = /TOKEN="(.*)"/.exec(readFileSync(join(home, ".env"), "utf8"));
    const logged = readFileSync(join(home, "logs", "service.log.1"), "utf8").slice(1_000_000) + logOf(home);
    expect(logged).toMatch(/is at http.*Stopped/s);
    for (const secret of [token, "#code="]) expect(logged).not.toContain(secret);
  },
);
