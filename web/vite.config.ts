import { defineConfig, type Plugin } from 'vite';

/**
 * The element uses only marked's lexer. The module ends by building its HTML renderer into the `marked` function,
 * which keeps a bundler from dropping the renderer, so that end is left out.
 */
const lexerOnly: Plugin = {
  name: 'marked-lexer-only',
  transform: {
    filter: { id: /marked\.esm\.js$/ },
    handler: (code) => code.replace(/var \w+=new \w+;function .*export\{.*?([\w$]+ as Lexer).*/, 'export{$1}'),
  },
};

export default defineConfig({
  root: import.meta.dirname,
  logLevel: 'warn',
  plugins: [lexerOnly],
  build: {
    outDir: '../dist/web',
    emptyOutDir: false,
    target: ['chrome123', 'firefox124', 'safari17.5'],
    license: { fileName: 'turnpike-chat.licenses.md' },
    // With no imports or exports, one file serves as a classic script and as a module.
    lib: { entry: 'chat/main.ts', formats: ['iife'], name: 'turnpikeChat', fileName: () => 'turnpike-chat.js' },
  },
});
