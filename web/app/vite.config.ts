import { defineConfig } from 'vite';
import { shared } from '../vite.config.ts';

export default defineConfig({
  ...shared,
  build: {
    ...shared.build,
    license: false,
    lib: { entry: 'app/main.ts', formats: ['iife'], name: 'turnpikeApp', fileName: () => 'turnpike-app.js' },
  },
});
