import { openCheckout } from "./checkout.mjs";

const workspace = await openCheckout({ devTools: true });
process.env.CLAWGRAPH_STUDIO_WORKSPACE ??= workspace;
process.env.LANGGRAPH_CLI_NO_ANALYTICS = "1";
process.argv.splice(2, 0, "dev", "--no-reload");
await import("../node_modules/@langchain/langgraph-cli/dist/cli/cli.mjs");
