/**
 * Imports a file beside this one, of which a host's bundler makes a chunk. A classic script from another origin cannot
 * resolve a relative address, so it asks Turnpike. `import()` needs no Trusted Types policy, unlike a script tag.
 */
function loader<Code>(name: string, importBeside: () => Promise<Code>): (origin: string) => Promise<Code> {
  let loading: Promise<Code> | undefined;
  let attempts = 0;
  return (origin) => {
    loading ??= importBeside()
      // A browser remembers that an import failed, so each attempt has an address of its own.
      .catch(() => import(/* @vite-ignore */ /* webpackIgnore: true */ `${origin}/turnpike-${name}.js?${attempts++}`))
      .catch((error) => {
        loading = undefined;
        throw error;
      });
    return loading;
  };
}

// A page that was opened before an upgrade gets the new version of these files. So each has its own Preact, and the
// arguments of its `show` must stay as they are.
export const loadArtifacts = loader('artifacts', () => import('../artifacts/main.tsx'));
export const loadBatchCard = loader('batch', () => import('../batch/main.tsx'));
