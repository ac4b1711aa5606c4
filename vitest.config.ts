import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/package/projects/**'],
    // The default leaves one core idle, which on two cores doubles the time.
    maxWorkers: availableParallelism(),
    // Node loads the build itself, as it does for users. Vite's transform would slow every import and every call.
    server: { deps: { external: [/\/dist\//] } },
    // These only bound a hang: tests start processes, on machines that may be loaded.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
