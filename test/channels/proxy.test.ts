import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { PLATFORMS, testChat } from "./chat.js";

/** Passes requests and tunnels on, to loopback only. */
async function startProxy() {
  const seen: string[] = [];
  const server = createServer((incoming, response) => {
    const { url, method, headers } = incoming;
    const { port, pathname, search } = new URL(url);
    seen.push(`${method} ${pathname}`);
    const onward = request({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    incoming.pipe(onward).on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
  }).on("connect", ({ url }, socket) => {
    seen.push("CONNECT");
    const onward = connect(Number(url.split(":")[1]), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    pipeline(socket, onward, socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { seen, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** How each app receives, downloads and uploads. WeCom uploads over its socket. */
const ROUTES = {
  feishu: [/^CONNECT/, /^GET .*resources/, /^POST .*files/],
  dingtalk: [/^CONNECT/, /^GET \/storage/, /^POST \/media/],
  wecom: [/^CONNECT/, /^GET /],
  wechat: [/getupdates/, /^GET \/cdn/, /^POST \/cdn/],
  telegram: [/getUpdates/, /^GET \/file/, /sendDocument/],
};

test.for(Object.keys(PLATFORMS))("%s carries a file both ways through the proxy in the home's .env", async (name) => {
  const { seen, address } = await startProxy();
  const script = [{ calls: [["send_file", { path: "received/账单 1.bin" }]] }, "sent"];
  const { say, hear } = await testChat(name, script, { env: `http_proxy=${address}\nno_proxy=<-loopback>\n` });
  const file = { name: "账单 1.bin", bytes: Buffer.from([0, 255, 13, 10, 3]) };
  await say(undefined, { file });
  expect((await hear()).file).toEqual(file);
  expect(seen).toEqual(expect.arrayContaining(ROUTES[name].map((route) => expect.stringMatching(route))));
});
