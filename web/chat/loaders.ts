import { loader } from './loader.ts';

// A page that was opened before an upgrade gets the new version of these files. So each has its own Preact, and the
// arguments of what it exports must stay as they are.
export const loaders = {
  artifacts: loader('artifacts', () => import('../artifacts/main.tsx')),
  cards: loader('cards', () => import('../cards/main.tsx')),
  highlight: loader('highlight', () => import('../highlight/main.tsx')),
  connectors: loader('connectors', () => import('../connectors/main.tsx')),
  markdown: loader('markdown', () => import('../markdown/main.tsx')),
  panels: loader('panels', () => import('../panels/main.tsx')),
  views: loader('views', () => import('../views/main.tsx')),
};
