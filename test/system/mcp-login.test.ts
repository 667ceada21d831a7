import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { serveWithOAuth } from "../support/oauth.js";
import { startSite } from "../support/web.js";
import { mcpAgent } from "../tools/mcp.js";

/** Runs `mcp login` up to where the issuer sends the browser back. */
async function startLogin({ spawn }: Awaited<ReturnType<typeof testCli>>) {
  const command = spawn(["mcp", "login", "notes"], { stdin: "pipe" });
  let printed = "";
  command.stderr.on("data", (text) => (printed += text));
  await expect.poll(() => printed).toContain("Paste");
  const page = new URL(/http\S+/.exec(printed)[0]);
  const back = (await fetch(page, { redirect: "manual" })).headers.get("location");
  return { command, page, back, forged: back.replace(/state=[^&]+/, "state=other") };
}

test("a log-in is asked for, checked, renewed once, kept secret and sent only to its server", async () => {
  const { url, issuer, calls } = await serveWithOAuth();
  const sentElsewhere = [];
  const other = await startSite((request, response) => {
    sentElsewhere.push(request.headers.authorization);
    response.writeHead(401).end();
  });
  const { call, read, home, threads } = await mcpAgent({ notes: { httpUrl: url }, other: { url: other.url } });
  const cli = await testCli(undefined, { home });
  const file = join(home, "mcp-logins.json");
  const listed = async () =>
    JSON.parse((await cli.clawgraph(["mcp", "list", "--json"])).stdout).map((row) => row.status);

  const events = [];
  await threads.run('["read_skill",{"name":"notes"}]', { onEvent: (event) => events.push(event) });
  expect(events.find(({ type }) => type === "notice").text).toContain("Run clawgraph mcp login notes");
  expect(events.find(({ type }) => type === "result").text).toContain("needs the user to log in");
  expect(issuer.clientsStore.clients.size).toBe(0);

  const first = await startLogin(cli);
  expect((await fetch(first.forged)).status).toBe(400);
  expect(issuer.tokens.size).toBe(0);
  expect(await (await fetch(first.back)).text()).toContain("You are logged in");
  expect(await first.command).toMatchObject({ exitCode: 0, stdout: "Logged in to notes." });
  if (process.platform !== "win32") expect(statSync(file).mode & 0o777).toBe(0o600);

  // The agent that was already running takes it up.
  await read("notes");
  expect((await call("mcp__notes__whoami")).text).toBe("You are [redacted]");

  issuer.expireTokens();
  const [one, two, result] = await Promise.all([listed(), listed(), call("mcp__notes__whoami")]);
  expect([one, two]).toEqual(Array(2).fill(["connected", "needs-login"]));
  expect([result.text, issuer.renewals]).toEqual(["You are [redacted]", 1]);
  expect(new Set(sentElsewhere)).toEqual(new Set([undefined]));

  writeFileSync(file, readFileSync(file, "utf8").replace(/"renewAt":\d+/, '"renewAt":1'));
  issuer.isDown = true;
  expect((await call("mcp__notes__whoami")).text).toContain("could not be renewed");
  issuer.isDown = false;
  expect([(await call("mcp__notes__whoami")).text, issuer.renewals]).toEqual(["You are [redacted]", 2]);

  expect((await call("mcp__notes__halfway")).text).toContain("may or may not have taken effect");
  expect((await call("mcp__notes__admin")).text).toContain("needs the user to log in");
  expect(calls).toEqual(["whoami", "whoami", "whoami", "halfway", "admin"]);

  const second = await startLogin(cli);
  expect(second.page.searchParams.get("scope")).toBe("admin");
  second.command.stdin.write(`${second.forged}\r\n ${second.back} \r\n`);
  expect(await second.command).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("another state") });

  const stored = readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "mcp-logins.json")
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join();
  expect([...issuer.tokens.keys(), ...issuer.refreshTokens].filter((token) => stored.includes(token))).toEqual([]);

  issuer.expireTokens();
  issuer.refreshTokens.clear();
  expect((await call("mcp__notes__whoami")).text).toContain("needs the user to log in");
  expect((await cli.clawgraph(["mcp", "logout", "notes"])).stdout).toBe("You were not logged in to notes.");
});
