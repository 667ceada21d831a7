import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Port, Refused } from "../contract.js";
import type { Api } from "./api.js";
import { incomingOf } from "./incoming.js";

const updatesSchema = z.object({
  msgs: z.array(z.unknown()).nullish(),
  get_updates_buf: z.string().optional(),
  longpolling_timeout_ms: z.number().int().min(100).max(240_000).optional().catch(undefined),
});

/** Takes in messages until `signal` aborts or a poll fails. Sending a cursor back acknowledges all before it. */
export async function poll(
  api: Api,
  token: string,
  port: Port,
  signal: AbortSignal,
  onOpen: () => void,
): Promise<void> {
  // A cursor belongs to the login that got it.
  const login = `${createHash("sha256").update(token).digest("hex").slice(0, 8)}:`;
  const stored = await port.state.get();
  let cursor = stored?.startsWith(login) ? stored.slice(login.length) : "";
  let holdMs = 35_000;

  // A first poll may be held for half a minute; this is answered at once. Only a stale login makes it matter.
  let open = await within(10_000, signal, (limit) => api("msg/notifystart", {}, limit)).catch((error) => {
    if (error instanceof Refused) throw error;
  });
  if (open) onOpen();

  while (!signal.aborted) {
    // A poll that outlasts the service's hold is on a dead connection, and is made again on a new one.
    const answer = await within(holdMs * 1.25, signal, (limit) =>
      api("getupdates", { get_updates_buf: cursor }, limit),
    );
    if (!answer) continue;
    const { msgs, get_updates_buf: next, longpolling_timeout_ms } = updatesSchema.parse(answer);
    if (!open) onOpen();
    open = true;
    for (const message of (msgs ?? []).map(incomingOf)) if (message) await port.receive(message);
    if (next && next !== cursor) await port.state.set(login + next);
    cursor = next || cursor;
    holdMs = longpolling_timeout_ms ?? holdMs;
    // A service that answers at once must not be asked without a pause.
    if (!msgs?.length) await sleep(200);
  }
}

/** The result of `work`, or undefined if the time ran out or `signal` aborted. */
async function within(
  ms: number,
  signal: AbortSignal,
  work: (limit: AbortSignal) => Promise<unknown>,
): Promise<unknown> {
  const timeout = AbortSignal.timeout(Math.ceil(ms));
  try {
    return await work(AbortSignal.any([signal, timeout]));
  } catch (error) {
    if (signal.aborted || timeout.aborted) return undefined;
    throw error;
  }
}
