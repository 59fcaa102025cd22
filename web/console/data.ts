import { useEffect, useRef, useState } from 'preact/hooks';
import { api } from './api.ts';

export interface Loading<Value> {
  value?: Value;
  error?: string;
  /** While this is true, `value` is from an earlier request. */
  busy: boolean;
  reload(): void;
}

/** Fetches a route, and again whenever it changes. The reply to an outdated request is dropped. */
export function useData<Value>(route: string): Loading<Value> {
  const [reloads, setReloads] = useState(0);
  const requestKey = `${reloads} ${route}`;
  const [state, setState] = useState<{ loadedKey?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    api<Value>('GET', route).then(
      (value) => wanted && setState({ loadedKey: requestKey, value }),
      (error: Error) => wanted && setState({ loadedKey: requestKey, error: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [requestKey]);
  return { ...state, busy: state.loadedKey !== requestKey, reload: () => setReloads((last) => last + 1) };
}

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
