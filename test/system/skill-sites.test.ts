import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32, gzipSync } from "node:zlib";
import tar from "tar-stream";
import { expect, test, vi } from "vitest";
import { skillText, userHome } from "../skills/skills.js";
import { approveAll, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { startSite } from "../support/web.js";

async function tarOf(name: string, more: tar.Headers, content: string | Buffer = "") {
  const pack = tar.pack();
  pack.entry({ name: `./${name}/SKILL.md` }, skillText(name));
  pack.entry({ ...more, name: `./${name}/${more.name}` }, content);
  pack.finalize();
  return gzipSync(await buffer(pack), { level: 1 });
}

/** Stored, not compressed. */
function zipOf(files: [name: Buffer, text: string][]) {
  const words = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
  const halves = (...values: number[]) => Buffer.from(new Uint16Array(values).buffer);
  let [body, list] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [name, text] of files) {
    const shared = [halves(20, 0, 0, 0, 0), words(crc32(text), text.length, text.length), halves(name.length, 0)];
    list = Buffer.concat([
      list,
      words(0x02014b50),
      halves(20),
      ...shared,
      halves(0, 0, 0),
      words(0, body.length),
      name,
    ]);
    body = Buffer.concat([body, words(0x04034b50), ...shared, name, Buffer.from(text)]);
  }
  const end = [words(0x06054b50), halves(0, 0, files.length, files.length), words(list.length, body.length), halves(0)];
  return Buffer.concat([body, list, ...end]);
}

async function publish(artifacts: Record<string, Buffer>, more = [], pages = {}) {
  const skills = Object.entries(artifacts).map(([name, bytes], at) => {
    pages[`/files/${at}`] = bytes;
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    return {
      name,
      type: bytes.toString("latin1", 0, 3) === "---" ? "skill-md" : "archive",
      url: `/files/${at}`,
      digest,
    };
  });
  pages["/.well-known/agent-skills/index.json"] = JSON.stringify({ skills: [...skills, ...more] });
  return startSite(({ url }, response) => response.end(pages[url] ?? "<html>The front page</html>"));
}

test("skills install from a site's index, and what is altered, too large or reaches out of its folder does not", async () => {
  const root = join(userHome(), ".agents/skills");
  const digest = `sha256:${"0".repeat(64)}`;
  const denied = await startSite((_, response) => response.end());
  const gbkName = Buffer.from("c4a3b0e52e747874", "hex");
  const { url } = await publish(
    {
      plain: Buffer.from(skillText("plain")),
      "gitlab:ci": await tarOf("gitlab:ci", { name: "scripts/运行.sh" }, "echo"),
      zipped: zipOf([
        [Buffer.from("SKILL.md"), skillText("zipped")],
        [gbkName, "x"],
      ]),
      climbs: await tarOf("climbs", { name: "../../out" }),
      "climbs-zip": zipOf([[Buffer.from("..\\out"), "x"]]),
      links: await tarOf("links", { name: "out", type: "symlink", linkname: ".." }),
      huge: await tarOf("huge", { name: "zeros" }, Buffer.alloc(61e6)),
    },
    [
      { name: "altered", type: "skill-md", url: "/files/0", digest },
      { name: "unsigned", type: "skill-md", url: "/files/0" },
      { name: "elsewhere", type: "skill-md", url: denied.url, digest },
    ],
    {
      "/docs/.well-known/skills/index.json": JSON.stringify({ skills: [{ name: "old", files: ["SKILL.md"] }] }),
      "/docs/.well-known/skills/old/SKILL.md": skillText("old"),
    },
  );
  const home = tempFolder({ "config.yaml": `rules: { deny: ["web_fetch(127.0.0.1:${denied.port})"] }` });
  const { clawgraph } = await testCli(undefined, {
    home,
    env: { HOME: process.env.HOME, USERPROFILE: process.env.HOME },
  });
  const add = (source: string) => clawgraph(["skills", "add", source, "--yes"]);

  for (const [name, why] of Object.entries({
    climbs: "not an ordinary file",
    "climbs-zip": "not an ordinary file",
    links: "not an ordinary file",
    huge: "50 MB",
    altered: "does not match the digest",
    unsigned: "sha256 digest",
    elsewhere: "denies",
    unknown: "choose one of its skills: plain, gitlab:ci",
  })) {
    expect((await add(`${url}@${name}`)).stderr).toContain(why);
  }
  expect([existsSync(root), denied.seen]).toEqual([false, []]);

  for (const source of [`${url}@plain`, `${url}@gitlab:ci`, `${url}/@zipped`, `${url}/docs`]) {
    expect(await add(source)).toMatchObject({ stderr: expect.stringContaining("Install the skill"), exitCode: 0 });
  }
  expect(readdirSync(root)).toEqual(["gitlab-ci", "old", "plain", "zipped"]);
  expect(readFileSync(join(root, "gitlab-ci/scripts/运行.sh"), "utf8")).toBe("echo");
  expect(readdirSync(join(root, "zipped"))).toEqual(["SKILL.md", "模板.txt"]);
  expect((await clawgraph(["skills", "remove", "gitlab:ci"])).exitCode).toBe(0);
});

test("the model's look at a site asks first, and follows the rules by host", async () => {
  const [site, denied] = [await publish({ plain: Buffer.from(skillText("plain")) }), await publish({})];
  const home = tempFolder({ "config.yaml": `rules: { deny: ["web_fetch(127.0.0.1:${denied.port})"] }` });
  const looks = [denied.url, `${site.url}@plain`].map((source) => ({ calls: [["inspect_skill", { source }]] }));
  const script = [{ calls: [["read_skill", { name: "find-skills" }]] }, ...looks, "Done."];
  const { threads, model } = await testAgent(script, { home });
  const waiting = await threads.run("go", { thread: "t" });
  expect([waiting.pending[0].description, site.seen]).toEqual([expect.stringContaining(site.url), []]);
  await threads.decide("t", approveAll(waiting));
  expect(model.requests.at(-1).messages.at(-1).content).toMatch(/index\.json \(sha256:.*id for install_skill/s);
  expect(denied.seen).toEqual([]);
});

test("a skill for another system, or one whose program is missing, is not offered until it can be used", async () => {
  const other = process.platform === "darwin" ? "linux" : "darwin";
  const needing = (name: string, openclaw: object) =>
    skillText(name, `About.\nmetadata: ${JSON.stringify({ openclaw })}`);
  const programs = tempFolder();
  userHome({ ".agents/skills/notes/SKILL.md": skillText("notes", "For anywhere.") });
  vi.stubEnv("PATH", programs + delimiter + process.env.PATH);
  const workspace = tempFolder({
    ".agents/skills/notes/SKILL.md": needing("notes", { os: [other] }),
    ".agents/skills/video/SKILL.md": needing("video", { requires: { bins: ["node", "video-cutter"] } }),
    ".agents/skills/either/SKILL.md": needing("either", {
      os: [process.platform],
      requires: { anyBins: ["no-such", "node"] },
    }),
  });
  const { stdout } = await (await testCli(undefined, { workspace })).clawgraph(["skills", "list"]);
  expect(stdout).toMatch(
    /Unavailable: notes: It is only for (macOS|Linux)\.\nUnavailable: video: .*PATH: video-cutter\./,
  );

  const { threads, model } = await testAgent(() => "Hello.", { workspace });
  const prompt = () => threads.run("Hi").then(() => model.requests.at(-1).messages[0].content);
  const before = await prompt();
  for (const line of ["- either:", "- notes: For anywhere."]) expect(before).toContain(line);
  expect(before).not.toContain("- video:");
  writeFileSync(join(programs, "video-cutter"), "", { mode: 0o755 });
  expect(await prompt()).toContain("- video:");
});
