import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  logLevel: 'warn',
  build: {
    outDir: '../dist/web',
    emptyOutDir: false,
    target: ['chrome123', 'firefox124', 'safari17.5'],
    license: { fileName: 'turnpike-chat.licenses.md' },
    // With no imports or exports, one file serves as a classic script and as a module.
    lib: { entry: 'chat/main.ts', formats: ['iife'], name: 'turnpikeChat', fileName: () => 'turnpike-chat.js' },
  },
});
