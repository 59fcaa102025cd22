import { useEffect, useState } from 'preact/hooks';
import type { Assistant } from './assistant.ts';

const POLL_MS = 30_000;

/** The number of unread runs. It is 0 while the visitor is `reading` the inbox. */
export function useUnread({ client, config }: Assistant, reading: boolean): number {
  const [unread, setUnread] = useState(0);
  useEffect(() => {
    if (!config || reading) return setUnread(0);
    let wanted = true;
    async function count() {
      // A failed count shows no error, since the next poll tries again.
      const inbox = await client.inbox.list({ limit: 1 }).catch(() => undefined);
      if (inbox && wanted) setUnread(inbox.unread);
    }
    void count();
    const poll = setInterval(() => document.hidden || count(), POLL_MS);
    return () => {
      wanted = false;
      clearInterval(poll);
    };
  }, [config, reading]);
  return unread;
}
