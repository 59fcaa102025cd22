import { defineConfig } from 'vite';
import chat from '../vite.config.ts';

export default defineConfig({
  ...chat,
  build: {
    ...chat.build,
    license: false,
    lib: { entry: 'app/main.ts', formats: ['iife'], name: 'turnpikeApp', fileName: () => 'turnpike-app.js' },
  },
});
