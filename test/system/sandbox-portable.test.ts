import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { pathKey, toHostPath, toSandboxPath } from "../../src/platform/portable.js";
import { createPortableEngine } from "../../src/tools/sandbox/portable/index.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { homeWithSandbox } from "../support/sandbox.js";
import { sandboxedAgent } from "../support/sandboxed-agent.js";

const portableHome = () => homeWithSandbox(tempFolder(), { engine: "portable" });

function downloads() {
  const folder = tempFolder({
    ...Object.fromEntries(
      Array.from({ length: 30 }, (_, n) => [`报告 ${n}.${["pdf", "JPG", "txt"][n % 3]}`, `n${n}\n`]),
    ),
    "gbk.csv": Buffer.from("d6d0cec42c310d0ab0a12c320d0a", "hex"),
    "bom.csv": "\ufeff名,v\r\n中,1\r\n",
    "all.bin": Buffer.from([...Array(256).keys()]),
    "old/café.md": "café\n",
    "old/video.mp4": "film",
  });
  truncateSync(join(folder, "old/video.mp4"), 9e6);
  utimesSync(join(folder, "old/café.md"), 1.6e9, 1.6e9);
  return folder;
}

function contents(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    paths.map((path) => [path.slice(folder.length), readFileSync(path).toString("latin1", 0, 30_000)]),
  );
}

test("everyday commands leave the same files as in GNU bash", async (context) => {
  needs(context, "stat");
  const script = String.raw`
    mkdir -p out docs pics
    for f in *.pdf; do mv -- "$f" docs/; done
    (shopt -s nocaseglob; cp -p *.jpg old/café.md pics)
    find . -name '*1.txt' -print0 | while IFS= read -r -d '' f; do mv "$f" "$f.旧"; done
    mapfile -t names < <(ls docs); echo "$names" */ > out/names
    find docs -type f -exec basename {} \; | sed 's/.*\.//' | sort | uniq -c > out/kinds
    ls docs | xargs -I{} echo "[{}]" > out/xargs
    sed -i.bak 's/1/2/' gbk.csv bom.csv
    for f in gbk.csv all.bin bom.csv; do cat $f; done > out/joined
    cat bom.csv | awk 1 > out/bom; cat gbk.csv | sed s/2/3/ | sort > out/gbk
    { printf '\xef\xbb\xbf'; seq 3000; echo 中文; } > out/long; { seq 3000; echo 中文; } > out/late
    tar czf /tmp/$$.tgz all.bin docs; tar xzf /tmp/$$.tgz -C out; rm /tmp/$$.tgz
    { stat -c '%s %Y %y %n' pics/café.md; date -r pics/café.md '+%F %R'; du -b old/video.mp4; } > out/facts
    { head -c 4 old/video.mp4; wc -c old/video.mp4; md5sum old/video.mp4; yes | head -2; } > out/video
    echo x > missing/file; echo $? > out/status
    cat > out/note <<EOF
  缩进 $((1 + 2))
EOF
    rm -rf old`;
  const [ours, theirs] = [downloads(), downloads()];
  execFileSync("bash", ["-c", script], { cwd: theirs, stdio: "ignore" });
  await (await sandboxedAgent(await portableHome(), ours)).shell(script);
  expect(contents(ours)).toEqual(contents(theirs));
});

test("Python works on the workspace as it does outside, and nothing carries over to the next call", async () => {
  const workspace = downloads();
  const { shell, python } = await sandboxedAgent(await portableHome(), workspace);
  const code = `import os, shutil
shutil.move("gbk.csv", "old/表.csv")
open("/tmp/left", "w").write("x")
os.getcwd(), open("old/表.csv", encoding="gbk").read(2)`;
  expect(await python(code)).toContain(`('${workspace}', '中文')`);
  expect(await python("def f():\n  1 / 0\nf()")).toMatch(/last\):\n {2}File "<code>", line 3.*ZeroDivisionError/s);
  expect(await shell("export LEFT=1; echo 文 | python -c 'print(input() * 2)'")).toContain("文文");
  expect(await shell('test -e /tmp/left; echo "$? [$LEFT]"')).toContain("1 []");
  expect(await python("open('/tmp/huge', 'wb').truncate(600 * 2**20)")).toContain("No space left");
  expect(await shell("echo begun; while :; do :; done", { timeout: 1 })).toContain("begun");
  expect(await shell("find . -newermt 2020-01-01 2>/dev/null")).toContain("unknown predicate");
});

test("a call that only looks is known to have needed more, even if it hides the error", async () => {
  const cwd = downloads();
  const engine = createPortableEngine(await loadSettings(await portableHome()));
  onTestFinished(engine.close);
  const view = { writable: [], readable: [cwd], readOnly: [], hidden: [], large: [] };
  const call = { cwd, view, memoryBytes: 1e9, signal: new AbortController().signal, onOutput() {} };
  const inPython = (code: string) => `python3 -c 'try: ${code}\nexcept Exception: pass'`;
  const looking = [
    "ls -la; cat nothing; grep -r n1 . > $(mktemp); du -sh .",
    inPython("import csv, json, pathlib, shutil, zipfile, hashlib"),
  ];
  const more = ["rm -f bom.csv", "echo > new", "ls ~", "ls ..", "git log", inPython("import pandas")];
  const refused = [];
  for (const command of [...looking, ...more]) {
    const exit = await engine.run({ ...call, program: { command: `(${command}) 2>/dev/null; true` } });
    if (exit.refused) refused.push(command);
  }
  expect(refused).toEqual(more);
});

test("Windows paths are taken in each usual form, and names that are no ordinary file are not", () => {
  for (const path of ["C:\\Users\\李\\a b", "c:/Users/李/a b", "/c/Users/李/a b", "/d/cwd/C:/Users/李/a b"]) {
    expect(toHostPath(toSandboxPath(path, "win32"), "win32")).toBe("C:\\Users\\李\\a b");
  }
  expect(toHostPath(toSandboxPath("\\\\nas\\share\\a", "win32"), "win32")).toBe("\\\\nas\\share\\a");
  for (const path of ["/c/a/NUL", "/c/com1.txt", "/c/a.txt:stream", "/c/secret.", "/c/secret ", "/usr/bin"]) {
    expect(toHostPath(path, "win32")).toBeUndefined();
  }
  expect(toSandboxPath("/a/C:\\b", "linux")).toBe("/a/C:\\b");
  expect(pathKey("/Cafe\u0301", "darwin")).toBe(pathKey("/café", "darwin"));
  expect(pathKey("/A", "linux")).not.toBe(pathKey("/a", "linux"));
});
