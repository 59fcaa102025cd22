import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/package/*.check.ts'],
    reporters: 'verbose',
    testTimeout: 600_000,
    // An install from git fetches the build tools and builds.
    hookTimeout: 900_000,
    expect: { requireAssertions: true },
  },
});
