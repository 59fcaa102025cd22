import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,demo,test}/**/*.test.ts'],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 10 } },
  },
});
