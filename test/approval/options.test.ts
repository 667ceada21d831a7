import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.js";
import { commandJudge } from "./judge.js";

/** Rules, the commands that each of them stops, and those that none does. */
const POSIX = [
  [
    ["rm -rf *", "rm --recursive --force *", "rm -f -R *", "rm -fr*"],
    ["rm -fr a", "rm -r -f a", "rm -Rf a", "rm -rfv a", "rm --recursive --force a", "rm a --rec -f", "sudo rm -vfr a"],
    ["rm -r a", "rm -f a", "rm --force rf", "rm --preserve-root -f a", "cp -rf a b"],
  ],
  [
    ["git push --force *", "git push -f *"],
    ["git push -f", "git push --force origin", "git -C app push -uf", "git push origin +main"],
    ["git push", "git push --follow-tags", "git push --force-with-lease", "git push -ofast", "git fetch -f"],
  ],
  [["git branch -D *"], ["git branch --delete --force a", "git branch -fd a"], ["git branch --force a"]],
  [["curl -X POST *"], ["curl -sXPOST a", "curl --request=POST a"], ["curl -X GET a"]],
  [["find -delete *"], ["find . -name a -delete"], ["find . -name a", "find -L . -depth -type d -ls"]],
  [["unlisted -xy *"], ["unlisted -y -x", "unlisted -yzx"], ["unlisted -x", "unlisted -syntax"]],
];
const POWERSHELL = [
  [
    ["Remove-Item -Recurse -Force *", "rm -rf *", "del -rec -fo *"],
    ["Remove-Item a -Force -Recurse", "ri -r -fo a", "ls | RD –Rec -Force:$true"],
    ["Remove-Item -Recurse a", "rm -r -Filter a", "Copy-Item -Recurse -Force a b"],
  ],
];

test("a deny or ask rule stops every spelling of its options, and no other option", async () => {
  const [home, workspace] = [tempFolder(), tempFolder()];
  for (const row of [...POSIX, ...POWERSHELL]) {
    const [rules, stopped, passed] = row;
    for (const [rule, list] of rules.flatMap((each) => [
      [each, "deny"],
      [each, "ask"],
    ])) {
      const judge = commandJudge(
        { allow: ["shell"], [list]: [`shell(${rule})`] },
        home,
        workspace,
        POSIX.includes(row),
      );
      for (const command of stopped) expect((await judge(command)).type, `${rule}: ${command}`).toBe(list);
      for (const command of passed) expect((await judge(command)).type, `${rule}: ${command}`).toBe("allow");
    }
  }
});

test("an allow rule allows only the spelling that it has", async () => {
  const judge = commandJudge({ allow: ["shell(rm -rf build)"] }, tempFolder(), tempFolder());
  const found = await Promise.all(["rm -rf build", "rm -fr build", "rm -r -f build"].map(judge));
  expect(found.map(({ type }) => type)).toEqual(["allow", "open", "open"]);
});
