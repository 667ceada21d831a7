import { onTestFinished } from "vitest";
import { networkFor } from "../../../src/channels/network.js";
import type { Channel, Incoming, Port } from "../../../src/chat-apps/contract.js";

/** A port that keeps what it is given in memory. While `disk.full`, it stores nothing. */
export function memoryPort() {
  const received: Incoming[] = [];
  const disk = { full: false, state: undefined as string | undefined };
  const port: Port = {
    home: "",
    say: (english) => english,
    network: networkFor({}),
    async receive(message) {
      if (disk.full) throw new Error("disk full");
      received.push(message);
    },
    state: {
      get: async () => disk.state,
      async set(value) {
        disk.state = value;
      },
    },
  };
  return { port, received, disk };
}

/** Listens until the test ends. It resolves when the connection is open or has ended; `ended` holds the error, if any. */
export async function listenTo(channel: Channel) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  let ended: Promise<unknown> = Promise.resolve();
  await new Promise<void>((resolve) => {
    ended = channel
      .listen(stop.signal, resolve)
      .catch((error) => error)
      .finally(resolve);
  });
  return { ended, stop: () => stop.abort() };
}
