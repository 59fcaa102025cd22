/** The files that the chat element loads on first use. `web/<name>/main.tsx` is built and served as `turnpike-<name>.js`. */
export const ON_DEMAND_FILES = [
  'artifacts',
  'cards',
  'connectors',
  'highlight',
  'markdown',
  'panels',
  'views',
] as const;
