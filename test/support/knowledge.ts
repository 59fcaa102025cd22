import { createHostClient } from '../../src/sdk/host/index.ts';
import { obey, startShop } from './shop.ts';
import { HOST_KEY } from './turnpike.ts';

export const RETURNS = {
  title: 'Returns',
  url: 'https://help.example/returns',
  text: '# Returns\n\nWe take most things back.\n\n## Refund times\n\nA refund takes five days.\n\n## Labels\n\nPrint a label.',
};

/** Searches for the user's message and cites each passage, in pieces of three characters. It obeys `tool {json}`. */
export function citesAll(request) {
  const query = request.lastUserText.split('<setting>')[0].trim();
  if (/^\w+ \{/.test(query)) return obey(request);
  if (request.results.length === 0) return { calls: [{ name: 'search_knowledge', input: { query } }] };
  const refs = JSON.stringify(request.results).match(/\bk[\da-f]{7}\b/g) ?? [];
  return { text: `It is so!${refs.map((ref) => `[^${ref}]`).join('')} Bye.`.match(/.{1,3}/g) };
}

export const hostOf = ({ url }) => createHostClient({ url, hostKey: HOST_KEY });

/** A shop whose visitor is in the tenant `north`, with these articles for every tenant. */
export async function startHelp({ articles = { returns: RETURNS }, mint = {}, ...options } = {}) {
  const shop = await startShop({ respond: citesAll, mint: { tenant_id: 'north', ...mint }, ...options });
  const host = hostOf(shop.turnpike);
  for (const [id, article] of Object.entries(articles)) await host.knowledge.put(id, article);
  const titles = async (query, knowledge = host.knowledge) =>
    (await knowledge.search(query)).passages.map(({ title }) => title);
  return { ...shop, host, titles };
}
