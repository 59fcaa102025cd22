import { defineConfig } from 'vitest/config';
import { inInterop } from './support/paths.ts';

const installedHere = (name) => inInterop(`node_modules/${name}/dist/index.js`);

export default defineConfig({
  // The tests of the AI SDK's format run again here, with the client of its next major version.
  resolve: { alias: ['ai', '@ai-sdk/react'].map((name) => ({ find: name, replacement: installedHere(name) })) },
  test: {
    include: ['interop/*.test.ts', 'test/server/{ai-sdk,ai-sdk-protocol,resent-files}.test.ts'],
    globalSetup: 'interop/support/install.ts',
    // These tests wait for other languages' runtimes to start.
    testTimeout: 120_000,
    expect: { requireAssertions: true },
  },
});
