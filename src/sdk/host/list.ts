import type { Page } from '../../protocol/page.ts';
import type { Send } from './connection.ts';

export interface ListOptions {
  /** Items in each page, up to 500. Default: 50. */
  limit?: number;
  /** The `next_cursor` of an earlier page. */
  cursor?: string;
}

/** `await` it for one page, or loop over it with `for await` for every item. Nothing is sent until then. */
export interface List<Item> extends PromiseLike<Page<Item>>, AsyncIterable<Item> {}

export function withQuery(path: string, query: object): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`;
}

export function list<Item>(send: Send, path: string, query: ListOptions = {}): List<Item> {
  const page = (cursor: string | undefined) => send<Page<Item>>('GET', withQuery(path, { ...query, cursor }));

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
