import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['interop/*.test.ts'],
    globalSetup: 'interop/support/install.ts',
    // These tests wait for other languages' runtimes to start.
    testTimeout: 120_000,
    expect: { requireAssertions: true },
  },
});
