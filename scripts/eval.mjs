// Runs a program of eval/ with the checkout's .env. tsx is imported late, because a fresh checkout installs it first.
import { openCheckout } from "./checkout.mjs";

await openCheckout({ devTools: true });
const [program] = process.argv.splice(2, 1);
(await import("tsx/esm/api")).register();
await import(`../eval/${program}.ts`);
