import { useEffect, useRef, useState } from 'preact/hooks';
import { api } from './api.ts';

export interface Loading<Value> {
  value?: Value;
  error?: string;
  /** Any `value` is then that of an earlier read. */
  busy: boolean;
  reload(): void;
}

/** Reads a route, and again whenever it changes. A reply that has been overtaken is dropped. */
export function useData<Value>(route: string): Loading<Value> {
  const [round, setRound] = useState(0);
  const asked = `${round} ${route}`;
  const [state, setState] = useState<{ answers?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    api<Value>('GET', route).then(
      (value) => wanted && setState({ answers: asked, value }),
      (error: Error) => wanted && setState({ answers: asked, error: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [asked]);
  return { ...state, busy: state.answers !== asked, reload: () => setRound((last) => last + 1) };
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
