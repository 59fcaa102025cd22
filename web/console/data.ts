import { useEffect, useRef, useState } from 'preact/hooks';
import { api, current } from './api.ts';

export interface Loading<Value> {
  value?: Value;
  error?: string;
  /** While this is true, `value` is from an earlier request. */
  busy: boolean;
  reload(): void;
  /** Changes the value without a request. */
  update(change: (value: Value) => Value): void;
}

/** Fetches a route, and again whenever it changes. The reply to an outdated request is dropped. */
export function useData<Value>(route: string): Loading<Value> {
  const [reloads, setReloads] = useState(0);
  const requestKey = `${reloads} ${route}`;
  const [state, setState] = useState<{ loadedKey?: string; route?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    api<Value>('GET', route).then(
      (value) => wanted && setState({ loadedKey: requestKey, route, value }),
      // A failed reload keeps the value, and so the forms that show it.
      ({ message: error }: Error) =>
        wanted && setState((last) => ({ ...(last.route === route && last), loadedKey: requestKey, error })),
    );
    return () => {
      wanted = false;
    };
  }, [requestKey]);
  const reload = () => setReloads((last) => last + 1);
  useEffect(() => {
    if (!state.error) return;
    addEventListener('online', reload);
    return () => removeEventListener('online', reload);
  }, [state.error]);
  return {
    ...state,
    busy: state.loadedKey !== requestKey,
    reload,
    update: (change) => setState((last) => ({ ...last, value: last.value && change(last.value) })),
  };
}

/** Like `useData`, and fetches again every so often while the page is in view, and when it comes back into view. */
export function useLiveData<Value>(route: string, everyMs = 15_000): Loading<Value> {
  const data = useData<Value>(route);
  useEffect(() => {
    if (data.busy) return;
    const refresh = () => !document.hidden && !current.expired && data.reload();
    const timer = setInterval(refresh, everyMs);
    document.addEventListener('visibilitychange', refresh);
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', refresh);
    };
  }, [data.busy, everyMs]);
  return data;
}

/** Changes the record at `route` if it still has the `expected` values, and shows the result. */
export const saveTo =
  <Value>(route: string, data: Loading<Value>) =>
  async (changes: object, expected?: object): Promise<void> => {
    const saved = await api<Value>('PATCH', route, { ...changes, if_unchanged: expected });
    data.update(() => saved);
  };

/** Runs one piece of work at a time, so that a double click does it once. */
export function useAction() {
  const running = useRef(false);
  const [state, setState] = useState<{ busy?: boolean; done?: boolean; error?: string }>({});
  async function run(work: () => unknown): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ done: true });
    } catch (error) {
      setState({ error: (error as Error).message });
    }
    running.current = false;
  }
  return { ...state, run, clear: () => running.current || setState({}) };
}
