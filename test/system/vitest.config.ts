import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/system/*.test.ts"],
    setupFiles: ["test/support/environment.ts"],
    testTimeout: 300_000,
    hookTimeout: 600_000,
    maxWorkers: 1,
  },
});
