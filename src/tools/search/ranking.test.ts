import { describe, expect, it } from 'vitest';
import { buildListing } from '../listing.ts';
import { rankTools } from './ranking.ts';

const rules = { limits: { tools: 100, nameChars: 64, descriptionChars: 500, schemaBytes: 8192 } };
const listings = [
  buildListing(
    [
      { name: 'list_orders', description: 'Every order, to list or refund.' },
      { name: 'list_orders_by_list', description: 'List orders, list orders.' },
      { name: 'refundOrder', description: 'Pays a customer back.' },
      { name: 'get-HTTPStatus' },
      { name: 'findSKUs', title: 'Café menu' },
      { name: 'cat', description: 'Shows categories and addresses.', _meta: { domain: 'merchandising' } },
      { name: 'ship', description: 'Marks a parcel as shipped.' },
      { name: 'zaiko', description: '倉庫の在庫を検索します' },
      { name: 'thai', description: 'ค้นหาสินค้าในคลัง' },
      { name: 'sklad', description: 'Остатки на складе' },
      { name: 'twin_b', description: 'Alike' },
      { name: 'sign_in' },
      { name: 'sign_out' },
      { name: 'weatherforecast' },
    ],
    rules,
  ),
  buildListing([{ name: 'twin_a', description: 'Alike' }], rules),
];
const search = async (query, options = {}, among = listings) =>
  (await rankTools(among, query, { limit: 8, accept: () => true, ...options })).hits.map(({ tool }) => tool.name);

describe('ranking tools', () => {
  it.each([
    ['refund the orders', 'refundOrder'],
    [' LIST_ORDERS ', 'list_orders'],
    ['http statuses', 'get-HTTPStatus'],
    ['sku', 'findSKUs'],
    ['cafe', 'findSKUs'],
    ['category', 'cat'],
    ['address', 'cat'],
    ['merch', 'cat'],
    ['shipping parcels', 'ship'],
    ['sign out', 'sign_out'],
    ['forecasts', 'weatherforecast'],
    ['custmer', 'refundOrder'],
    ['остаток', 'sklad'],
    ['在庫検索', 'zaiko'],
    ['สินค้า', 'thai'],
    ['СКЛАД', 'sklad'],
  ])('answers "%s" with %s', async (query, first) => expect((await search(query))[0]).toBe(first));

  it.each(['', ' ?! ', 'the', 'zebra', 'other', 'out', 'constructor __proto__'])(
    'finds nothing for "%s"',
    async (query) => {
      expect(await search(query)).toEqual([]);
    },
  );

  it('sorts ties by name, across listings', async () => expect(await search('alike')).toEqual(['twin_a', 'twin_b']));

  it('fills the limit with accepted tools only', async () => {
    expect(await search('alike', { limit: 1 })).toEqual(['twin_a']);
    expect(await search('twin_a', { limit: 1, accept: (tool) => tool.name !== 'twin_a' })).toEqual(['twin_b']);
  });

  it('searches only the listings that it is given', async () => {
    expect(await search('alike', {}, listings.slice(1))).toEqual(['twin_a']);
    expect(await search('alike', {}, [])).toEqual([]);
  });

  it('reads only the start of a huge query', async () => {
    expect(await search(`parcel ${'zebra '.repeat(200_000)} refund`)).toEqual(['ship']);
  });
});
