import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startMcpServer } from '../support/mcp.ts';
import { gate, getOrder, refundOrder, startShop } from '../support/shop.ts';

const filler = Array.from({ length: 60 }, (_, index) => ({ name: `report_${index}`, description: 'Shows a figure.' }));
const hostTools = [...filler, getOrder, refundOrder];

/** A model that knows one pair of synonyms. It answers in reverse, as the index of each item allows. */
const vectorOf = (text) => [/refund|money back/i.test(text) ? 9 : 0, 3];
const embeddingsOf = (input, vector = vectorOf) => ({
  data: input.map((text, index) => ({ index, embedding: vector(text) })).reverse(),
});

async function startHybrid({ answer = undefined, setting = {}, ...options } = {}) {
  const endpoint = { requests: [], answer };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    endpoint.requests.push({ ...body, url: request.url, authorization: request.headers.authorization });
    const { status = 200, ...reply } = (await endpoint.answer?.(body.input)) ?? embeddingsOf(body.input);
    response.writeHead(status).end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const embeddingModel = { id: 'compatible/org/small', baseUrl, apiKey: 'the-key', timeoutMs: 20_000, ...setting };
  const shop = await startShop({ hostTools, embeddingModel, ...options });
  return {
    ...shop,
    endpoint,
    texts: () => endpoint.requests.flatMap(({ input }) => input),
    warnings: () => shop.turnpike.logs.filter(({ msg }) => msg === 'tool search falls back to keywords'),
    async search(query, visitor = shop.visitor) {
      const turn = await visitor.say(`search_agent_tools ${JSON.stringify({ query })}`);
      expect(turn.text).toBe('Done.');
      const { backend, activated_tools: found } = turn.results[0].output.data;
      return [backend, found[0]];
    },
  };
}

describe('search with an embedding model', () => {
  it('finds by meaning what shares no word, and by keyword what the model cannot tell apart', async () => {
    const { search, endpoint, texts } = await startHybrid({ setting: { queryPrefix: 'q: ', toolPrefix: 't: ' } });
    expect(await search('money back')).toEqual(['hybrid', 'refund_order']);
    expect(await search('report 42')).toEqual(['hybrid', 'report_42']);
    expect(endpoint.requests[0]).toMatchObject({
      url: '/v1/embeddings',
      model: 'org/small',
      authorization: 'Bearer the-key',
    });
    expect(texts()).toEqual(expect.arrayContaining(['t: get order: Reads an order.', 'q: money back']));
  });

  it('embeds a definition once for everyone, and again when it changes', async () => {
    const { search, turnpike, texts } = await startHybrid();
    const server = await startMcpServer({ tools: [...filler, { ...getOrder, description: 'Changed.' }] });
    await search('first');
    await search('second', await turnpike.visitor({ server, tenant_id: 'another' }));
    expect(texts().slice(hostTools.length)).toEqual(['first', 'get order: Changed.', 'second']);
  });

  it('neither finds nor sends a tool that the policy withholds', async () => {
    const { search, texts } = await startHybrid({ mint: { grants: { mcp: { allow: ['report_*', 'get_*'] } } } });
    expect(await search('money back for an order')).toEqual(['hybrid', 'get_order']);
    expect(texts().join()).not.toMatch(/refund/i);
  });

  it('sends only as much of a text as a small model takes', async () => {
    const { search, texts } = await startHybrid();
    await search('在'.repeat(900));
    expect(texts().at(-1)).toBe('在'.repeat(166));
  });

  it.each([
    ['refuses', () => ({ status: 404, error: { message: 'No such model for the-key' } }), /^No such model for \[key]$/],
    ['answers something else', () => ({ hello: true }), /one embedding for each/],
    ['leaves a text out', (input) => embeddingsOf(input.slice(1)), /one embedding for each/],
    ['gives zeros', (input) => embeddingsOf(input, () => [0, 0]), /zero/],
    ['gives words', (input) => embeddingsOf(input, () => ['a']), /numbers/],
    ['changes its size', (input) => embeddingsOf(input, () => input.map(() => 1)), /changed in size/],
  ])('uses keywords, and leaves the endpoint alone, if it %s', async (_name, answer, reason) => {
    const { search, endpoint, warnings } = await startHybrid({ answer });
    expect(await search('refunds')).toEqual(['keyword', 'refund_order']);
    const asked = endpoint.requests.length;
    expect(await search('refunds')).toEqual(['keyword', 'refund_order']);
    expect(endpoint.requests).toHaveLength(asked);
    expect(warnings()).toMatchObject([{ reason: expect.stringMatching(reason) }]);
  });

  it('goes back to an endpoint that has recovered, and logs no query meanwhile', async () => {
    const answer = ([text]) => (text === 'private' ? { status: 500, error: `Cannot embed ${text}` } : undefined);
    const { search, warnings } = await startHybrid({ answer, setting: { skipMs: 1 } });
    expect((await search('private'))[0]).toBe('keyword');
    expect(JSON.stringify(warnings())).not.toContain('private');
    await expect.poll(() => search('money back')).toEqual(['hybrid', 'refund_order']);
  });

  it('does not wait for a slow endpoint, and keeps what that embeds later', async () => {
    const slow = gate();
    const setting = { timeoutMs: 200, skipMs: 1 };
    const { search, endpoint, texts } = await startHybrid({ answer: () => slow.opened, setting });
    expect(await search('refunds')).toEqual(['keyword', 'refund_order']);
    slow.open();
    await expect.poll(() => search('money back')).toEqual(['hybrid', 'refund_order']);
    expect(texts().filter((text) => text.startsWith('report 0:'))).toHaveLength(1);

    endpoint.answer = () => gate().opened;
    expect(await search('refunds')).toEqual(['keyword', 'refund_order']);
  });

  it('stops embedding a catalog that the cache cannot hold', async () => {
    const { search, endpoint, warnings } = await startHybrid({ setting: { cacheBytes: 100 } });
    expect(await search('refunds')).toEqual(['keyword', 'refund_order']);
    expect(endpoint.requests).toHaveLength(1);
    expect(warnings()[0].reason).toBe('62 tools need embeddingModel.cacheBytes of 496.');
  });

  it.each([
    ['anthropic/claude', /TURNPIKE_EMBEDDING_MODEL: must be openai\/<name> or compatible\/<name>/],
    ['openai/text-embedding-3-small', /needs a key. Set OPENAI_API_KEY/],
    ['compatible/small', /needs its server's URL/],
  ])('refuses to start with only %s', async (id, message) => {
    await expect(startShop({ env: { TURNPIKE_EMBEDDING_MODEL: id } })).rejects.toThrow(message);
  });
});
