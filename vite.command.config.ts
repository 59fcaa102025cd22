import { resolve } from 'node:path';
import { defineConfig } from 'vite';

/**
 * Links the command into a few files, since finding and reading its modules one by one was a quarter of its start.
 * Of the packages only Kysely and zod go in, which have hundreds of modules and no dependencies. Whatever parses bytes
 * from a network stays where npm can patch it.
 */
export default defineConfig({
  logLevel: 'warn',
  // The demo imports the package by name, as a host would.
  resolve: {
    alias: [
      { find: /^turnpike$/, replacement: resolve('src/index.ts') },
      { find: /^turnpike\/(\w+)$/, replacement: resolve('src/sdk/$1/index.ts') },
    ],
  },
  ssr: { noExternal: ['kysely', 'zod'] },
  build: {
    ssr: true,
    target: 'node20.19',
    outDir: 'dist/command',
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      input: {
        turnpike: 'src/cli/main.ts',
        worker: 'src/tools/code-index/worker.ts',
        'api-worker': 'src/tools/openapi/api-worker.ts',
      },
      // All in one folder, where the code looks for its workers.
      output: { chunkFileNames: '[name]-[hash].js' },
    },
  },
});
