import { useEffect } from 'preact/hooks';

/** Consent is given in another tab, and a server is started in a terminal. What they change should show on return. */
export function useReloadOnFocus({ reload }: { reload(): void }): void {
  useEffect(() => {
    addEventListener('focus', reload);
    return () => removeEventListener('focus', reload);
  }, []);
}
