import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    globalSetup: ["test/support/build.ts"],
    // Tests wait for events from real servers, so a limit only ever ends a test that has hung.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    // Loading the libraries anew for each file would take a tenth of the run.
    isolate: false,
    maxWorkers: 2,
    maxConcurrency: 4,
  },
});
