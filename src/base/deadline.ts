import { addAbortListener } from "node:events";

/** Aborts after `ms`, or with `signal`. Inside `AbortSignal.any`, Node 20 may collect an `AbortSignal.timeout` unfired. */
export function deadline(ms: number, signal?: AbortSignal | null): AbortSignal {
  const limit = new AbortController();
  setTimeout(() => limit.abort(new DOMException("timed out", "TimeoutError")), ms).unref();
  return signal ? AbortSignal.any([limit.signal, signal]) : limit.signal;
}

/** Stops waiting for work that takes no signal. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
