import { defineConfig } from 'vite';
import { shared } from '../vite.config.ts';

export default defineConfig({
  ...shared,
  root: import.meta.dirname,
  build: {
    ...shared.build,
    outDir: '../../dist/web',
    license: { fileName: 'console.licenses.md' },
    lib: { entry: 'main.tsx', formats: ['iife'], name: 'turnpikeConsole', fileName: () => 'console.js' },
  },
});
