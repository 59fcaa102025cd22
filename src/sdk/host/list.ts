import type { Page } from '../../store/paging.ts';
import type { Send } from './connection.ts';

export interface ListOptions {
  /** Items in each page, up to 500. Default: 50. */
  limit?: number;
  /** The `next_cursor` of an earlier page. */
  cursor?: string;
}

/** `await` it for one page, or loop over it with `for await` for every item. Nothing is sent until then. */
export interface List<Item> extends PromiseLike<Page<Item>>, AsyncIterable<Item> {}

export function list<Item>(send: Send, path: string, query: ListOptions = {}): List<Item> {
  function page(cursor: string | undefined): Promise<Page<Item>> {
    const given = Object.entries({ ...query, cursor }).filter(([, value]) => value !== undefined);
    return send(
      'GET',
      `${path}?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`,
    );
  }

  return {
    // biome-ignore lint/suspicious/noThenProperty: awaiting a list gives a page
    then: (fulfilled, rejected) => page(query.cursor).then(fulfilled, rejected),
    async *[Symbol.asyncIterator]() {
      let { cursor } = query;
      do {
        const { data, next_cursor } = await page(cursor);
        yield* data;
        cursor = next_cursor ?? undefined;
      } while (cursor !== undefined);
    },
  };
}
