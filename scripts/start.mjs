import { openCheckout } from "./checkout.mjs";

const workspace = await openCheckout({ devTools: false });
process.env.CLAWGRAPH_COMMAND = "npm start --";
process.chdir(workspace);
await import("../dist/cli/main.js");
