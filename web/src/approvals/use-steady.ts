import { type RefObject, useLayoutEffect, useState } from "react";

/** Longer than it takes to stop a click that was meant for whatever was there before. */
const STEADY_MS = 500;

/** Whether an element has shown the same `content`, in the same place, for long enough to be clicked on purpose. */
export function useSteady(element: RefObject<HTMLElement | null>, content: string): boolean {
  const [steady, setSteady] = useState(false);
  useLayoutEffect(() => {
    const box = element.current;
    const column = box?.closest(".column");
    if (!box || !column) return;
    let timer: number | undefined;
    let lastTop: number | undefined;
    function look(): void {
      if (box?.offsetTop === lastTop) return;
      lastTop = box?.offsetTop;
      setSteady(false);
      clearTimeout(timer);
      timer = window.setTimeout(setSteady, STEADY_MS, true);
    }
    look();
    const observer = new ResizeObserver(look);
    observer.observe(column);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [content]);
  return steady;
}
