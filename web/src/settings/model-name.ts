import { useEffect, useState } from "react";
import { api, type Status } from "../api.js";

const CHANGED = "model-changed";

export function tellModelChanged(): void {
  dispatchEvent(new Event(CHANGED));
}

/** The model's name, which follows the settings screen. */
export function useModelName(status: Status): Status["model"] {
  const [model, setModel] = useState(status.model);
  useEffect(() => {
    // If the server has gone, the settings screen says so.
    const load = (): unknown =>
      api("GET /api/status", {}).then(
        (now) => setModel(now.model),
        () => {},
      );
    addEventListener(CHANGED, load);
    return () => removeEventListener(CHANGED, load);
  }, []);
  return model;
}
