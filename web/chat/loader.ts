import type { Client } from '../../src/sdk/client/index.ts';

export interface Loader<Code> {
  /** Set once the file has arrived. */
  code?: Code;
  load(client: Client): Promise<Code>;
}

/**
 * Imports a file beside this one, of which a host's bundler makes a chunk. A classic script from another origin cannot
 * resolve a relative address, so it asks Turnpike. `import()` needs no Trusted Types policy, unlike a script tag.
 */
export function loader<Code>(name: string, importBeside: () => Promise<Code>): Loader<Code> {
  let loading: Promise<Code> | undefined;
  let attempts = 0;
  // A browser remembers that an import failed, so each attempt has an address of its own.
  const importFrom = (origin: string): Promise<Code> =>
    import(/* @vite-ignore */ /* webpackIgnore: true */ `${origin}/turnpike-${name}.js?${attempts++}`);
  return {
    async load(client) {
      loading ??= importBeside().catch(() => client.origin().then(importFrom));
      try {
        this.code = await loading;
        return this.code;
      } catch (error) {
        loading = undefined;
        throw error;
      }
    },
  };
}
