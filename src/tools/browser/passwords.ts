// Tells whether typing goes into a password field. Where the page cannot be asked, it is taken to.
import type { Locator, Page } from "playwright";
import { framesOf } from "./tree.js";

/** Whether any of these is a password field, also one that shows its text for now, or the label of one. */
export function isPasswordField(elements: Locator): Promise<boolean> {
  return elements
    .evaluateAll((nodes) =>
      nodes.some((node) => {
        const field = node.closest("label")?.control ?? node;
        const hints = ["type", "autocomplete", "name", "id"].map((name) => field.getAttribute(name)).join(" ");
        const dots = field.ownerDocument.defaultView?.getComputedStyle(field).getPropertyValue("-webkit-text-security");
        return /passw|pwd|one-time-code/i.test(hints) || /disc|circle|square/.test(dots ?? "");
      }),
    )
    .catch(() => true);
}

export async function passwordHasFocus(page: Page): Promise<boolean> {
  const focused = framesOf(page).map((frame) => isPasswordField(frame.locator(":focus")));
  return (await Promise.all(focused)).includes(true);
}
