import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { asClientError } from '../../src/sdk/client/errors.ts';
import type { ClientError } from '../../src/sdk/client/index.ts';
import { Button } from '../ui/controls.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';
import { focusList } from './focus.ts';
import { Problem } from './problem.tsx';
import { useShared } from './shared.ts';

const PAGE_ROWS = 40;

/** Waits for a change, then reads the list again. */
export type Change = (work?: Promise<unknown>) => Promise<void>;

interface ListProps<Item> {
  icon: IconName;
  intro?: string;
  empty: string;
  load(): Promise<Item[]>;
  row(item: Item, change: Change): ComponentChildren;
}

/** A list that the server holds. */
export function List<Item>({ icon, intro, empty, load, row }: ListProps<Item>) {
  const { say } = useShared();
  const [items, setItems] = useState<Item[]>();
  const [error, setError] = useState<ClientError>();
  const [shown, setShown] = useState(PAGE_ROWS);

  const change: Change = async (work) => {
    try {
      // What another tab has removed needs no word: it is gone from the list too.
      await work?.catch((failure) => asClientError(failure).code === 'not_found' || Promise.reject(failure));
      setItems(await load());
      setError(undefined);
    } catch (failure) {
      setError(asClientError(failure));
    }
  };
  useEffect(() => void change(), []);

  return (
    <div class="list" tabIndex={-1}>
      {error && <Problem error={error} onRetry={() => change()} />}
      {!error && !items?.length && (
        <p class="empty muted">
          <Icon name={items ? icon : 'spinner'} />
          {items ? empty : say('loading')}
        </p>
      )}
      {items?.[0] && intro && <p class="intro muted">{intro}</p>}
      <ul>{items?.slice(0, shown).map((item) => row(item, change))}</ul>
      {items && items.length > shown && (
        <Button
          look="quiet"
          onClick={(event) => {
            if (items.length <= shown + PAGE_ROWS) focusList(event);
            setShown(shown + PAGE_ROWS);
          }}
        >
          {say('showMore')}
        </Button>
      )}
    </div>
  );
}
