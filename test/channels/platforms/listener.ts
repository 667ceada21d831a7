import { onTestFinished } from "vitest";
import { networkFor } from "../../../src/channels/network.js";
import type { Address, Channel, Incoming, Port } from "../../../src/chat-apps/contract.js";
import { tempFolder } from "../../support/folders.js";

/** A port that keeps what it receives, for trying one channel alone. */
export function recordingPort() {
  const received: Incoming[] = [];
  const store = { full: false };
  const port: Port = {
    home: tempFolder(),
    say: (english) => english,
    network: networkFor({}),
    async receive(message) {
      if (store.full) throw new Error("The disk is full");
      received.push(message);
    },
    state: { get: async () => undefined, set: async () => {} },
  };
  return { port, received, store };
}

/** Listens until the test ends. Resolves when the channel is open, and rejects if it fails first. */
export async function listen(channel: Channel) {
  const stopper = new AbortController();
  onTestFinished(() => stopper.abort());
  let ended = Promise.resolve();
  await new Promise<void>((resolve, reject) => {
    ended = channel.listen(stopper.signal, resolve);
    ended.then(() => reject(new Error("It ended without opening")), reject);
  });
  return { ended, stop: () => stopper.abort() };
}

export function replyTo(message: Incoming | undefined): Address {
  if (!message) throw new Error("Nothing was received");
  const { chat, group, handle } = message;
  return { chat, group, handle, key: crypto.randomUUID().replaceAll("-", "") };
}
