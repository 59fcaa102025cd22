import { defineConfig } from 'vitest/config';
import { leftOutWithoutBrowser } from './test/support/left-out.js';

export default defineConfig({
  test: {
    include: ['{src,demo,test}/**/*.test.ts'],
    reporters: ['default', leftOutWithoutBrowser],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 10 } },
  },
});
