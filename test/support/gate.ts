/** Holds up whatever awaits `opened`, such as a scripted reply, until the test calls `open`. */
export function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
