import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { configDefaults, defineConfig } from 'vitest/config';
import { leftOutWithoutBrowser } from './test/support/left-out.js';

/** `npm run test:slow` runs these, and `npm test` the rest. Plain `vitest` runs both. */
const SLOW = ['test/{browser,cli,demo}/**/*.test.ts', '{src,test}/**/*.slow.test.ts'];

export default defineConfig(({ mode }) => ({
  // The demo imports the package by name. This gives it the server that the other tests have loaded already.
  resolve: {
    alias: [
      { find: /^turnpike$/, replacement: resolve(import.meta.dirname, 'src/index.ts') },
      { find: /^turnpike\/(app|host)$/, replacement: resolve(import.meta.dirname, 'src/sdk/$1/index.ts') },
    ],
  },
  test: {
    include: mode === 'slow' ? SLOW : ['{src,test}/**/*.test.ts'],
    exclude: [...configDefaults.exclude, ...(mode === 'fast' ? SLOW : [])],
    reporters: ['default', leftOutWithoutBrowser],
    // Loading the server anew for each file would take longer than most files' tests. A test undoes what it mocks.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    // Tests spend much of their time waiting for timers and other processes, so two cores keep four workers busy.
    maxWorkers: Math.max(4, availableParallelism() - 1),
    // Tests start and drop hundreds of servers. A larger young heap makes collecting them cheaper.
    execArgv: ['--max-semi-space-size=64'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 25 } },
  },
}));
