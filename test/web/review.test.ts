import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { press, sees, send, sharedBrowser } from "./page.js";

const open = sharedBrowser();

test("the review card shows diffs, survives a reload, and undoes only what it previewed", async (t) => {
  const command = "mkdir sorted; mv *.jpg sorted; rm 旧稿.txt; echo agent >> notes.txt";
  const { link, workspace, home } = await testServer([{ calls: [["shell", { command }]] }, "Sorted."]);
  for (let n = 0; n < 2000; n++) writeFileSync(join(workspace, `${n}.jpg`), `photo ${n}`);
  for (const name of ["旧稿.txt", "notes.txt"]) writeFileSync(join(workspace, name), `<b>${name}</b>\n`);
  const page = await open(t, link);
  await send(page, "Sort");
  await press(page, "Approve");
  await sees(page, "1 file deleted, 1 changed, 2,000 moved");
  expect(await (await storeOf(home)).audit.ofThreads()).toMatchObject([{ via: "web" }]);
  await press(page, "Keep");
  await page.reload();
  await press(page, "Review");
  const card = page.getByRole("region", { name: "Review" });
  await card.getByText("旧稿.txt").click();
  await sees(page, "-<b>旧稿.txt</b>");
  expect(await card.getByRole("checkbox").count()).toBe(101);

  await card.getByLabel("旧稿.txt").check();
  await card.getByLabel("Find a file").fill("1999");
  await card.getByLabel("Tick all 1").check();
  await press(page, "Undo ticked (2)");
  await press(page, "Undo");
  await sees(page, "1 file changed, 1,999 moved");
  expect(readdirSync(workspace).sort()).toEqual(["1999.jpg", "notes.txt", "sorted", "旧稿.txt"]);

  await press(page, "Undo all");
  await sees(page, "2,000 files go back");
  writeFileSync(join(workspace, "notes.txt"), "mine");
  await press(page, "Undo");
  await sees(page, "Something changed after the preview");
  expect(existsSync(join(workspace, "0.jpg"))).toBe(false);
  await press(page, "Undo");
  await sees(page, "1,999 files went back; 1 cannot");
  expect([existsSync(join(workspace, "0.jpg")), readFileSync(join(workspace, "notes.txt"), "utf8")]).toEqual([
    true,
    "mine",
  ]);
});
