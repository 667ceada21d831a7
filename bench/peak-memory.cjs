// Preloaded into a measured process. Its last line on standard error is its peak resident memory, in KiB.
const { readFileSync, writeSync } = require("node:fs");

// On Linux, `maxRSS` starts at the size of the process that started this one.
const onLinux = () => /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
process.on("exit", () =>
  writeSync(2, `\n${process.platform === "linux" ? onLinux() : process.resourceUsage().maxRSS}`),
);
