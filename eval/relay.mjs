// Runs a Node program in a sandbox that has no network. Each PORT.sock in the folder is reached there as that port.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";

const [folder, ...program] = process.argv.slice(2);
for (const name of readdirSync(folder).filter((each) => each.endsWith(".sock"))) {
  createServer((inside) => {
    const outside = connect(join(folder, name));
    for (const end of [inside, outside]) end.on("error", () => {});
    inside.pipe(outside).pipe(inside);
  }).listen(Number.parseInt(name, 10), "127.0.0.1");
}
spawn(process.execPath, program, { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
