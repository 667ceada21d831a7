import { FitAddon } from "@xterm/addon-fit";
import { Terminal as Xterm } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { type ReactNode, useEffect, useRef } from "react";

/** A running call's output, where a progress bar redraws its line as it would in a terminal. */
export default function Terminal({ output }: { output: string }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const screen = useRef<{ xterm: Xterm; written: number }>(null);

  useEffect(() => {
    if (!box.current) return;
    const { fontFamily, color, backgroundColor } = getComputedStyle(box.current);
    const theme = { foreground: color, background: backgroundColor };
    const xterm = new Xterm({
      convertEol: true,
      disableStdin: true,
      cursorInactiveStyle: "none",
      fontSize: 13,
      fontFamily,
      theme,
    });
    const fit = new FitAddon();
    xterm.loadAddon(fit);
    xterm.open(box.current);
    // This terminal takes no input, so Tab must move on through the page.
    xterm.attachCustomKeyEventHandler(() => false);
    fit.fit();
    const observer = new ResizeObserver(() => fit.fit());
    observer.observe(box.current);
    screen.current = { xterm, written: 0 };
    return () => {
      observer.disconnect();
      xterm.dispose();
    };
  }, []);

  useEffect(() => {
    if (!screen.current) return;
    const { xterm, written } = screen.current;
    // After a lost connection the output is replayed from its start.
    const replayed = output.length < written;
    if (replayed) xterm.reset();
    // Escape sequences could make links or hide text.
    xterm.write(output.slice(replayed ? 0 : written).replace(/(?![\b\t\n\r])\p{Cc}/gu, ""));
    screen.current.written = output.length;
  }, [output]);

  return (
    <div className="live">
      <div ref={box} />
    </div>
  );
}
