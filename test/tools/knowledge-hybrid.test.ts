import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startHelp } from '../support/knowledge.ts';

/** The model knows one pair of synonyms. `endpoint.padding` adds dimensions. */
async function startHybrid(options = {}) {
  const endpoint = { texts: [], padding: [], status: 200 };
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    endpoint.texts.push(...input);
    const vectorOf = (text) => [/refund|money back/i.test(text) ? 9 : 0, 3, ...endpoint.padding];
    response
      .writeHead(endpoint.status)
      .end(JSON.stringify({ data: input.map((text) => ({ embedding: vectorOf(text) })) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const embeddingModel = { id: 'compatible/small', baseUrl, apiKey: 'the-key', timeoutMs: 20_000 };
  const help = await startHelp({ embeddingModel, ...options });
  return {
    ...help,
    endpoint,
    embeddingModel,
    timesEmbedded: () => endpoint.texts.filter((text) => text.includes('Print a label')).length,
    async search(query) {
      const { results } = await help.visitor.say(`search_knowledge ${JSON.stringify({ query })}`);
      const { backend, passages } = results[0].output.data;
      return [backend, passages[0]?.title];
    },
  };
}

const BY_MEANING = ['hybrid', 'Returns › Refund times'];

describe('knowledge with an embedding model', () => {
  it('finds by meaning, and embeds a passage again only for another model', async () => {
    const { search, turnpike, endpoint, embeddingModel, timesEmbedded } = await startHybrid();
    expect(await search('money back')).toEqual(BY_MEANING);
    await turnpike.restart();
    expect([await search('money back'), timesEmbedded()]).toEqual([BY_MEANING, 1]);
    await turnpike.restart({ embeddingModel: { ...embeddingModel, id: 'compatible/other' } });
    expect([await search('money back'), timesEmbedded()]).toEqual([BY_MEANING, 2]);
    endpoint.padding = [1];
    await expect.poll(() => search('money back')).toEqual(BY_MEANING);
  });

  it('embeds no message that a hook masks, not even to save its chat as a case', async () => {
    const beforeModel = (prompt) => JSON.parse(JSON.stringify(prompt).replaceAll('bob@example.com', '[email]'));
    const { visitor, turnpike, endpoint } = await startHybrid({ hooks: { beforeModel } });
    await visitor.say('Refund bob@example.com');
    const saved = await turnpike.host('GET', '/api/v1/tenants/north/eval-case?visitor_id=visitor&chat_id=chat');
    expect(saved.body.yaml).toContain('A refund takes five days.');
    expect(endpoint.texts.filter((text) => /Refund (bob|\[)/.test(text))).toEqual(['Refund [email]']);
  });

  it('answers by keywords while the endpoint fails', async () => {
    const { search, endpoint, turnpike } = await startHybrid();
    endpoint.status = 500;
    expect(await search('label')).toEqual(['keyword', 'Returns › Labels']);
    expect(turnpike.logs.map(({ msg }) => msg)).toContain('knowledge search falls back to keywords');
  });
});
