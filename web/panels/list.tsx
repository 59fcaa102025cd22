import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { asClientError } from '../../src/sdk/client/errors.ts';
import type { ClientError } from '../../src/sdk/client/index.ts';
import { focusList } from '../chat/focus.ts';
import { onReturn } from '../chat/other-tabs.ts';
import { Problem } from '../chat/problem.tsx';
import { Button } from '../ui/controls.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';
import { usePanelContext } from './context.ts';

const PAGE_ROWS = 40;

/** Waits for a change, then reads the list again. */
export type Change = (work?: Promise<unknown>) => Promise<void>;

interface ListProps<Item> {
  icon: IconName;
  intro?: string;
  empty: string;
  load(): Promise<Item[]>;
  /** The list is read again when this changes. */
  version?: unknown;
  row(item: Item, change: Change, previous?: Item): ComponentChildren;
}

/** A list loaded from the server, with its loading, empty and error states. */
export function List<Item>({ icon, intro, empty, load, version, row }: ListProps<Item>) {
  const { t } = usePanelContext();
  const [items, setItems] = useState<Item[]>();
  const [error, setError] = useState<ClientError>();
  const [shown, setShown] = useState(PAGE_ROWS);
  const reads = useRef(0);
  const latestLoad = useRef(load);
  latestLoad.current = load;

  const change: Change = async (work) => {
    try {
      // Ignore `not_found`: another tab has removed the item, and the reloaded list shows that.
      await work?.catch((failure) => asClientError(failure).code === 'not_found' || Promise.reject(failure));
      const read = ++reads.current;
      const loaded = await latestLoad.current();
      if (read !== reads.current) return;
      setItems(loaded);
      setError(undefined);
    } catch (failure) {
      setError(asClientError(failure));
    }
  };
  useEffect(() => void change(), [version]);
  useEffect(() => {
    const closed = new AbortController();
    onReturn(() => void change(), closed.signal);
    return () => closed.abort();
  }, []);

  return (
    <div class="list" tabIndex={-1}>
      {error && <Problem error={error} onRetry={() => change()} />}
      {!error && !items?.length && (
        <p class="empty muted">
          <Icon name={items ? icon : 'spinner'} />
          {items ? empty : t('loading')}
        </p>
      )}
      {items?.[0] && intro && <p class="intro muted">{intro}</p>}
      <ul>{items?.slice(0, shown).map((item, index) => row(item, change, items[index - 1]))}</ul>
      {items && items.length > shown && (
        <Button
          look="quiet"
          onClick={(event) => {
            if (items.length <= shown + PAGE_ROWS) focusList(event);
            setShown(shown + PAGE_ROWS);
          }}
        >
          {t('showMore')}
        </Button>
      )}
    </div>
  );
}
