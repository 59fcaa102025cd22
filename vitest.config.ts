import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';
import { leftOutWithoutBrowser } from './test/support/left-out.js';

export default defineConfig({
  // The demo imports the package by name. This gives it the server that the other tests have loaded already.
  resolve: {
    alias: [
      { find: /^turnpike$/, replacement: resolve(import.meta.dirname, 'src/index.ts') },
      { find: /^turnpike\/(app|host)$/, replacement: resolve(import.meta.dirname, 'src/sdk/$1/index.ts') },
    ],
  },
  test: {
    include: ['{src,demo,test}/**/*.test.ts'],
    reporters: ['default', leftOutWithoutBrowser],
    // Loading the server anew for each file would take longer than most files' tests. A test undoes what it mocks.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    // Tests spend much of their time waiting for other processes.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 25 } },
  },
});
