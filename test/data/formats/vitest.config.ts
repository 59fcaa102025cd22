import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/data/formats/make.ts'], testTimeout: 90_000 } });
