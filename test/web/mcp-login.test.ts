import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.js";
import { serveWithOAuth } from "../support/oauth.js";
import { testServer } from "../support/server.js";
import { follow, press, sharedBrowser } from "./page.js";

const open = sharedBrowser();

test("the settings screen logs in to an MCP server, by a link or by a pasted address, and out again", async (t) => {
  const { url, issuer } = await serveWithOAuth();
  const home = tempFolder({ "config.yaml": JSON.stringify({ mcpServers: { 笔记: { url } } }) });
  const page = await open(t, (await testServer(() => "Fine.", { home })).link);
  const shows = (text: string | RegExp) => page.getByText(text).waitFor();
  const link = page.getByRole("link", { name: "Continue at" });
  await follow(page, /^Settings$/);
  await page.getByRole("listitem", { name: "笔记" }).getByRole("button", { name: "Test" }).click();
  await shows("It needs you to log in.");

  await press(page, "Log in to 笔记");
  await link.click();
  await shows(/It works.*whoami/);

  await press(page, "Log out of 笔记");
  await press(page, "Log in to 笔记");
  const back = (await fetch(await link.getAttribute("href"), { redirect: "manual" })).headers.get("location");
  await page.getByLabel("paste its address").fill(back.replace("state=", "state=x"));
  await press(page, "Finish");
  await shows("another state");
  expect(issuer.tokens.size).toBe(1);
  await page.getByLabel("paste its address").fill(back);
  await press(page, "Finish");
  await shows(/It works.*whoami/);
  expect(issuer.tokens.size).toBe(2);
});
