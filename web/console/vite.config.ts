import { defineConfig } from 'vite';
import element from '../vite.config.ts';

export default defineConfig({
  ...element,
  root: import.meta.dirname,
  build: {
    ...element.build,
    outDir: '../../dist/web',
    license: { fileName: 'console.licenses.md' },
    lib: { entry: 'main.tsx', formats: ['iife'], name: 'turnpikeConsole', fileName: () => 'console.js' },
  },
});
