import { closeSync, openSync, readFileSync, statSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cliPath, testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";

const storageOf = (stdout: string) => JSON.parse(stdout).find(({ name }) => name === "Storage");
const obey = ({ messages }) => {
  const { role, content } = messages.at(-1);
  return role === "user" && content.startsWith("$") ? { calls: [["shell", { command: content.slice(1) }]] } : "done";
};

/** Runs a script in which `cg` is the command, and `mounts` are bubblewrap's. */
function inMounts(mounts: string[], script: string, env: object) {
  const cg = `cg() { '${process.execPath}' '${cliPath}' "$@"; }\n`;
  const child = execa("bwrap", ["--dev-bind", "/", "/", "--die-with-parent", ...mounts, "bash", "-c", cg + script], {
    env,
    reject: false,
  });
  onTestFinished(() => void child.kill());
  return child;
}

/** A real disk of 24 MB that holds the home and the workspace. */
function onSmallDisk(context, script: string, env: object) {
  needs(context, "bwrap", ["--size", "4096", "--tmpfs", "/tmp", "--version"]);
  const disk = tempFolder();
  const fill = `fill() { cat /dev/zero > '${disk}/filler' 2>/dev/null || true; }; free() { rm '${disk}/filler'; }`;
  const start = `set -e; ${fill}; mkdir '${disk}/work'; cd '${disk}/work'\n`;
  return inMounts(["--size", "24000000", "--tmpfs", disk], start + script, {
    ...env,
    CLAWGRAPH_HOME: join(disk, "home"),
  });
}

test("doctor gives the size of what is stored for undo", async () => {
  const { clawgraph } = await testCli(obey, { workspace: tempFolder({ a: "x".repeat(20_000) }) });
  await clawgraph(["run", "$rm a", "--yes"]);
  expect(storageOf((await clawgraph(["doctor", "--json"])).stdout).detail).toContain("stored for undo: 20.0 KB");
});

test.for([
  ["its header", () => 0, "threads"],
  ["a page that only doctor reads", (size: number) => size - 4096, "doctor"],
])(
  "a database that is damaged in %s is named, with the remedy, and is left as it is",
  async ([, offsetIn, command]) => {
    const { clawgraph, home } = await testCli(obey);
    await clawgraph(["run", "hello"]);
    const path = join(home, "clawgraph.db");
    const file = openSync(path, "r+");
    writeSync(file, Buffer.alloc(4096, 7), 0, 4096, offsetIn(statSync(path).size));
    closeSync(file);
    const damaged = readFileSync(path);
    const { stdout, stderr, exitCode } = await clawgraph([command]);
    expect([exitCode, stdout + stderr]).toEqual([1, expect.stringMatching(/clawgraph\.db is damaged .*backup/)]);
    expect(readFileSync(path).equals(damaged)).toBe(true);
  },
);

test("a database that cannot be written is named, with the remedy", { tags: "slow" }, async (context) => {
  needs(context, "bwrap");
  const { clawgraph, home, env } = await testCli(obey);
  await clawgraph(["run", "hello"]);
  const path = join(home, "clawgraph.db");
  const { stdout, stderr } = await inMounts(["--ro-bind", path, path], "cg run hello; cg doctor --json", env);
  expect(stderr).toMatch(/clawgraph\.db cannot be written .*writable/);
  expect(storageOf(stdout)).toMatchObject({ status: "failed", detail: expect.stringContaining("cannot be written") });
});

test.for(["undo", "delete"])("%s works on a full disk", { tags: "slow" }, async (command, context) => {
  const script = `echo 1 > a; cg run '$echo 2 > a; echo 3 > b' -t t --yes >&2; fill; cg ${command} t >&2; cat *; cg threads --json`;
  const { stdout, stderr, exitCode } = await onSmallDisk(context, script, (await testCli(obey)).env);
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toMatch(command === "undo" ? /^1\n\[\{/ : /^2\n3\n\[\]$/);
});

test("a thread whose undo has no room can still be deleted, and the file is kept", {
  tags: "slow",
}, async (context) => {
  const script = `head -c 5000000 /dev/urandom > a; cksum < a; cg run '$rm a' -t t --yes >&2; fill
    cg undo t >&2 || echo stopped; cg delete t >&2; cksum < ../home/kept/*/a`;
  const { stdout, stderr } = await onSmallDisk(context, script, (await testCli(obey)).env);
  expect(stdout, stderr).toMatch(/^(\d+ 5000000)\nstopped\n\1$/);
});

test("when the disk is full for a moment, a server's runs go on by themselves, in order", {
  tags: "slow",
}, async (context) => {
  const { env, model } = await testCli(obey);
  const [go, token] = [join(tempFolder(), "go"), "a-token-for-this-test"];
  // The server takes the shell's place, so that it ends with the test.
  const serve = `exec '${process.execPath}' '${cliPath}' serve --port 0 --yes </dev/null`;
  const script = `{ read; fill; echo full; read; free; } <&0 & ${serve}`;
  const shell = onSmallDisk(context, script, { ...env, CLAWGRAPH_TOKEN: token });
  const printed = (pattern: RegExp) =>
    new Promise<string>((resolve) =>
      shell.stdout.on("data", (text) => pattern.test(text) && resolve(pattern.exec(text)[0])),
    );
  const url = await printed(/http:\/\/[\d.:]+/);
  const call = async (path: string, body?: object) =>
    (
      await fetch(url + path, {
        headers: { "x-api-key": token },
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      })
    ).json();

  const { thread } = await call("/api/threads", {});
  const ended = `${go}.ended`;
  const waits = `$touch '${go}.up'; until [ -e '${go}' ]; do sleep 0.02; done; echo ran >> '${ended}'`;
  for (const message of [waits, "two", "three"]) await call(`/api/threads/${thread}/messages`, { message });
  await expect.poll(() => statSync(`${go}.up`, { throwIfNoEntry: false })).toBeTruthy();
  shell.stdin.write("\n");
  await printed(/full/);
  const runs = await call(`/threads/${thread}/runs`);
  const { run_id } = runs.find(({ status }) => status === "running");
  const events = await fetch(`${url}/threads/${thread}/runs/${run_id}/stream`, { headers: { "x-api-key": token } });
  writeFileSync(go, "");
  for await (const chunk of events.body) if (Buffer.from(chunk).includes("The disk is full")) break;
  shell.stdin.write("\n");

  const said = async () => (await call(`/api/threads/${thread}`)).items.flatMap(({ text }) => text || []);
  await expect.poll(said).toEqual([waits, "done", "two", "done", "three", "done"]);
  expect([readFileSync(ended, "utf8"), model.requests.length]).toEqual(["ran\n", 4]);
});
