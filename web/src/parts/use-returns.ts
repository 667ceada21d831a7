import { useEffect, useState } from "react";

/** A stamp that changes when the person comes back to the window. The server does not see what they did elsewhere. */
export function useReturns(): string {
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const count = (): void => setReturns((last) => last + 1);
    addEventListener("focus", count);
    return () => removeEventListener("focus", count);
  }, []);
  return String(returns);
}
