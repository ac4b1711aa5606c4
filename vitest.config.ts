import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const inTest = (...patterns: string[]): string[] => patterns.map((pattern) => `test/${pattern}.test.ts`);

/** They drive other programs: npm, Chromium, Redis, SPIN, Open vSwitch and the kernel. */
const SYSTEM = inTest(
  '{package,lab,ruleset,scale/cluster}/*',
  'conform/kernel',
  'differential/spin',
  'explorer/{page,ordinary-work}',
  'invariants/dataplane/nftables',
  'models/{router.wire,service-nat,service-nat.demo}',
  'packs/openflow/{open-vswitch,os-ken,specification}',
  'router-suite/{real,stop-rules,doctor}',
);

/** They patch their process, measure it, or depend on what it has loaded. */
const ISOLATED = inTest(
  '{async,cache,execute/outside,explorer,load,report}/*',
  'run/file-options',
  'search/{limits,runaways}',
  'scale/inputs',
  'xstate/generated',
);

const project = (name: string, include: string[], exclude: string[], isolate: boolean) => ({
  extends: true as const,
  test: { name, include, exclude: ['test/package/projects/**', ...exclude], isolate },
});

export default defineConfig({
  test: {
    projects: [
      project('system', SYSTEM, [], true),
      project('isolated', ISOLATED, SYSTEM, true),
      // The rest share their processes, so that V8 compiles the engine once and not for each file.
      project('shared', inTest('**/*'), [...SYSTEM, ...ISOLATED], false),
    ],
    // The default leaves one core idle, which on two cores doubles the time.
    maxWorkers: availableParallelism(),
    // Node loads the build itself, as it does for users. Vite's transform would slow every import and every call.
    server: { deps: { external: [/\/dist\//] } },
    // These only bound a hang: tests start processes, on machines that may be loaded.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
