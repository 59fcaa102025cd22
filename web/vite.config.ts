import { defineConfig, type EnvironmentOptions, type Plugin } from 'vite';
import { ON_DEMAND_FILES } from '../src/protocol/element-files.ts';

/**
 * The element uses only marked's lexer. The module ends by building its HTML renderer into the `marked` function,
 * which keeps a bundler from dropping the renderer, so that end is left out. So is the code for two options that are never set.
 */
const lexerOnly: Plugin = {
  name: 'marked-lexer-only',
  transform: {
    filter: { id: /marked\.esm\.js$/ },
    handler: (code) =>
      code
        .replace(/var \w+=new \w+;function .*export\{.*?([\w$]+ as Lexer).*/, 'export{$1}')
        .replace(/this\.options\.(pedantic|extensions)\b/g, 'undefined'),
  },
};

/** Of the annotations, only those on `import()` are of use to a host's bundler. */
const importAnnotationsOnly: Plugin = {
  name: 'import-annotations-only',
  generateBundle(_options, bundle) {
    for (const file of Object.values(bundle)) {
      if (file.type === 'chunk') file.code = file.code.replaceAll('/* @__PURE__ */', '');
    }
  },
};

/** What the chat element, the app element and the console are all built with. */
export const shared = defineConfig({
  root: import.meta.dirname,
  logLevel: 'warn',
  plugins: [lexerOnly, importAnnotationsOnly],
  // Calls of `h` are shorter than those of the automatic JSX runtime.
  oxc: {
    jsx: { runtime: 'classic', pragma: 'jsxElement', pragmaFrag: 'JsxFragment' },
    jsxInject: "import { h as jsxElement, Fragment as JsxFragment } from 'preact'",
  },
  build: { outDir: '../dist/web', emptyOutDir: false, target: ['chrome123', 'firefox124', 'safari17.5'] },
});

const ON_DEMAND = new RegExp(`/(${ON_DEMAND_FILES.join('|')})/main\\.tsx$`);

/** A file that the chat element imports on first use. */
const onDemand = (name: string): EnvironmentOptions => ({
  consumer: 'client',
  build: {
    license: { fileName: `turnpike-${name}.licenses.md` },
    lib: { entry: `${name}/main.tsx`, formats: ['es'], fileName: () => `turnpike-${name}.js` },
    // Vite leaves the white space in an ES library, but browsers load this one as it is.
    rolldownOptions: { output: { minify: true } },
  },
});

const chat: EnvironmentOptions = {
  build: {
    license: { fileName: 'turnpike-chat.licenses.md' },
    // With no static imports or exports, one file serves as a classic script and as a module.
    lib: { entry: 'chat/main.ts', formats: ['iife'], name: 'turnpikeChat', fileName: () => 'turnpike-chat.js' },
    rolldownOptions: {
      external: ON_DEMAND,
      output: {
        paths: (id) => `./turnpike-${ON_DEMAND.exec(id)?.[1]}.js`,
        // A host's bundler needs the comments that tell it to leave the import from Turnpike's origin alone.
        comments: { annotation: true },
      },
    },
  },
};

export default defineConfig({
  ...shared,
  builder: {},
  environments: { client: chat, ...Object.fromEntries(ON_DEMAND_FILES.map((name) => [name, onDemand(name)])) },
});
