import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { wheelOf } from "../support/python.js";

// One home for the whole file, because creating an environment takes seconds.
const home = process.env.CLAWGRAPH_HOME;

beforeEach((context) => needs(context, "python3"));
afterEach(() => vi.unstubAllEnvs());

async function python(args: object, files = {}, options = {}) {
  const ran = await runCalls([["python", args]], { home, workspace: tempFolder(files), ...options });
  return { ...ran, ...ran.results[0], description: ran.asked[0]?.description };
}

/** The request alone, in a home without an environment. */
async function review(args: object, files = {}) {
  const agent = await testAgent([{ calls: [["python", args]] }], { workspace: tempFolder(files) });
  const [{ description }] = (await agent.threads.run("go")).pending;
  return { ...agent, description, installs: description.match(/^Installs.*/gm) ?? [] };
}

describe("the request", () => {
  test("names the right distributions, and marks a name that is not well known", async () => {
    const code =
      "import os, fitz, cv2, yaml\nfrom PIL import Image\nfrom google.protobuf import text_format\nimport made_up";
    expect((await review({ code })).installs).toEqual([
      "Installs with pip: pymupdf, opencv-python, pyyaml, pillow, protobuf",
      "Installs with pip (not well known, check the name): made_up",
    ]);
  });

  test.for([
    ["pd.read_excel('a.xlsx').to_markdown()", "pandas, tabulate, openpyxl"],
    ["pd.read_excel('旧.XLS').to_parquet('a')", "pandas, pyarrow, openpyxl, xlrd"],
    ["pd.Series().plot.bar(); pd.ExcelWriter('a', engine='xlsxwriter')", "pandas, matplotlib, openpyxl, xlsxwriter"],
    ["pd.read_csv('a.xls')", "pandas"],
  ])("names what pandas itself imports for %s", async ([call, names]) => {
    expect((await review({ code: `import pandas as pd\n${call}` })).installs).toEqual([`Installs with pip: ${names}`]);
  });

  test("leaves out guarded, local and standard modules, but not what local modules need", async () => {
    const code = `import mine.inner, docx, winreg
try:
    import ujson
except ImportError:
    import simplejson
if sys.platform == "win32":
    import win32api`;
    const files = { "mine/inner.py": "from . import deep", "mine/deep.py": "import bs4", "docx/报告.docx": "" };
    expect((await review({ code, packages: ["json"] }, files)).installs).toEqual([
      "Installs with pip: python-docx, beautifulsoup4",
    ]);
  });

  test("shows a script whole, with its arguments and declared dependencies", async () => {
    const script =
      '# /// script\n# dependencies = [\n#   "rich[jupyter]>=13", # "not" this]\n#   \'pandas @ file:///x\',\n# ]\n# ///\nimport rich\n';
    const { description, installs } = await review(
      { file: "a.py", args: ["一 二"] },
      { "a.py": `\ufeff${script.replaceAll("\n", "\r\n")}` },
    );
    expect(description).toContain(script.replace(/^(?=.)/gm, "│ "));
    expect(description).toContain('Arguments: "一 二"');
    expect(installs).toEqual([
      "Installs with pip: rich[jupyter]>=13",
      "Installs with pip (not well known, check the name): pandas @ file:///x",
    ]);
  });

  test("runs nothing from the workspace and creates no environment", async () => {
    const workspace = tempFolder();
    const trap = `open(${JSON.stringify(join(workspace, "ran"))}, "w")`;
    for (const name of ["json", "ast", "sitecustomize", "mine"]) writeFileSync(join(workspace, `${name}.py`), trap);
    vi.stubEnv("PYTHONPATH", workspace);
    const { home } = await review({ code: `import mine\n${trap}`, cwd: workspace });
    expect([join(workspace, "ran"), join(home, "python")].filter(existsSync)).toEqual([]);
  });
});

test("two agents can create the environment at once, over a half-made one, and the shell uses it too", {
  tags: "slow",
}, async () => {
  rmSync(join(home, "python"), { recursive: true, force: true });
  mkdirSync(join(home, "python/bin"), { recursive: true });
  writeFileSync(join(home, "python/bin/python"), "half made");
  const [tool, shell] = await Promise.all([
    runCalls([["python", { code: "import sys; print(sys.prefix)" }]], { home }),
    runCalls([["shell", { command: "pip --version" }]], { home }),
  ]);
  expect(tool.results[0].text).toBe(`${join(home, "python")}\n[Exit code 0]`);
  expect(shell.results[0].text).toContain(join(home, "python", "lib"));
});

test("gives printed output and the last expression's value, and leaves nothing behind", async () => {
  const code = "import mine, sys\nprint('你好', repr(sys.stdin.read()), __name__)\n{'答案': mine.x * 2}";
  const { text, workspace } = await python({ code }, { "mine.py": "x = 21", "json.py": "raise SystemExit(9)" });
  expect(text).toBe("你好 '' __main__\n{'答案': 42}\n[Exit code 0]");
  expect(readdirSync(workspace).sort()).toEqual(["json.py", "mine.py"]);
});

test("a traceback quotes the user's lines and none of ours", async () => {
  const { text, ok } = await python({ code: "print('before')\ndef f():\n    return 1 / 0\nf()" });
  expect(ok).toBe(false);
  expect(text).toMatch(/^before\nTraceback.*\n {2}File "<code>", line 4.*return 1 \/ 0.*ZeroDivisionError.*code 1/s);
  expect(text).not.toContain("run.py");
  expect((await python({ code: "print('ran')\nif" })).text).toMatch(/^ {2}File "<code>", line 2.*SyntaxError/s);
});

test("a timeout gives the output so far", async () => {
  const { text } = await python({ code: "print('so far')\nwhile True: pass", timeout: 2 });
  expect(text).toMatch(/^so far\n\[Timed out/);
});

test("a script gets its arguments, its own folder's modules and its declared encoding", async () => {
  const chinese = Buffer.from([0xc4, 0xe3, 0xba, 0xc3]);
  const start = "# coding: gbk\nimport sys, near\nprint(sys.argv[1:], __file__.endswith('a.py'), '";
  const script = Buffer.concat([Buffer.from(start), chinese, Buffer.from("')\nsys.exit(4)")]);
  const { text } = await python(
    { file: "工具/a.py", args: ["a b", "$x"] },
    { "工具/a.py": script, "工具/near.py": "" },
  );
  expect(text).toBe("['a b', '$x'] True 你好\n[Exit code 4]");
});

test("a script that is written after the request is shown before it runs", async () => {
  const { asked, results } = await runCalls(
    [
      ["write_file", { path: "a.py", content: "print(6 * 7)" }],
      ["python", { file: "a.py" }],
    ],
    { home },
  );
  expect(asked.map(({ description }) => description)).toEqual([
    expect.stringContaining("does not exist yet"),
    expect.stringContaining("│ print(6 * 7)"),
  ]);
  expect(results[1].text).toBe("42\n[Exit code 0]");
});

test("pip really installs a missing import, and no line runs twice", { tags: "slow" }, async () => {
  vi.stubEnv("PIP_NO_INDEX", "1").stubEnv("PIP_FIND_LINKS", dirname(wheelOf("six", "PY3 = True")));
  const code = "open('log', 'a').write('once')\nimport six\nsix.PY3";
  const { text, description, workspace } = await python({ code });
  expect(description).toContain("Installs with pip: six");
  expect(text).toBe('True\n[Exit code 0]\n[Installed first: six]\n[Files: created "log"]');
  expect(readFileSync(join(workspace, "log"), "utf8")).toBe("once");
  expect((await python({ code, packages: ["six>=1"] })).description).not.toContain("Installs");
});

test("an unknown name reaches pip, with pip's own settings, only if it was seen or named", {
  tags: "slow",
}, async () => {
  const mirror = tempFolder();
  vi.stubEnv("PIP_NO_INDEX", "1");
  vi.stubEnv("PIP_FIND_LINKS", mirror);
  const code = "print('started')\nimport made_up";
  const unasked = await python({ code }, {}, { approval: "auto" });
  expect(unasked.text).toMatch(/^Nothing ran. No module named 'made_up'/);
  const seen = await python({ code });
  const named = await python({ code, packages: ["made-up"] }, {}, { approval: "auto" });
  for (const { text } of [seen, named]) {
    expect(text).toMatch(/^Nothing ran: could not install made.up/);
    expect(text).toContain(mirror);
  }
});

test.for([
  [{ code: "1", packages: ["--pre"] }, "not a pip option"],
  [{ code: "1", file: "a.py" }, "either code or file"],
  [{ file: "missing.py" }, "no such file"],
])("%j is refused", async ([args, why]) => {
  expect(await python(args)).toMatchObject({ ok: false, text: expect.stringContaining(why) });
});

test("without Python the tool says how to get it, and the shell works", async () => {
  const programs = tempFolder();
  symlinkSync("/bin/sh", join(programs, "sh"));
  vi.stubEnv("PATH", programs);
  const { results } = await runCalls([
    ["python", { code: "1" }],
    ["shell", { command: "echo no python here" }],
  ]);
  expect(results).toMatchObject([
    { ok: false, text: expect.stringContaining("Install Python 3.9") },
    { ok: true, text: "no python here\n[Exit code 0]" },
  ]);
});
