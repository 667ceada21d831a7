import { useSyncExternalStore } from "react";
import { queryString } from "./api.js";

/** Where the person is. It lives in the address's fragment, so reload and Back keep it. */
export type Place = { thread?: string; view?: string; folder?: string; file?: string; code?: string };

export function linkTo(place: Place): string {
  return `#${queryString(place)}`;
}

export function go(place: Place): void {
  location.hash = linkTo(place);
}

export function usePlace(): Place {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

function subscribe(changed: () => void): () => void {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}
