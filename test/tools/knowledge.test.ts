import { describe, expect, it } from 'vitest';
import { dump, tablesWith } from '../data/tables.ts';
import { hostOf, RETURNS, startHelp } from '../support/knowledge.ts';
import { startTurnpike } from '../support/turnpike.ts';

const SECRET = { title: 'Door code', text: 'The zebra code is 4711.' };
const offered = (model) => model.requests.at(-1).body.tools.map((tool) => tool.function.name);

describe('knowledge', () => {
  it('is offered only to a tenant that has some, and gives the model passages that link to their headings', async () => {
    const { host, visitor, model } = await startHelp({ articles: {} });
    await host.tenant('south').knowledge.put('code', SECRET);
    await visitor.say('get_order {"order":1}');
    expect(offered(model)).not.toContain('search_knowledge');

    await host.knowledge.put('help/returns.md', RETURNS);
    const { results } = await visitor.say('search_knowledge {"query":"how long do refunds take","limit":1}');
    expect(results[0].output.data.passages).toEqual([
      {
        ref: expect.any(String),
        title: 'Returns › Refund times',
        url: 'https://help.example/returns#refund-times',
        text: 'A refund takes five days.',
      },
    ]);
    const nothing = await visitor.say('search_knowledge {"query":"zebra"}');
    expect(nothing.results[0].output.data).toMatchObject({ passages: [], hint: expect.stringMatching(/do not cover/) });

    await host.knowledge.delete('help/returns.md');
    await visitor.say('get_order {"order":1}');
    expect(offered(model)).not.toContain('search_knowledge');
  });

  it('is listed, read, replaced and deleted, and another replica follows at once', async () => {
    const { host, turnpike, model, titles } = await startHelp();
    const other = hostOf(await startTurnpike({ models: [model.setting], dataDir: turnpike.dataDir })).knowledge;
    expect(await titles('label', other)).toEqual(['Returns › Labels']);
    const before = await host.knowledge.get('returns');
    expect(before).toMatchObject({ ...RETURNS, id: 'returns', passages: 3 });
    expect(await host.knowledge.put('returns', RETURNS)).toMatchObject({ updated_at: before.updated_at });

    await host.knowledge.put('returns', { title: 'Returns', text: 'Nothing comes back.' });
    await host.knowledge.put('code', SECRET);
    expect(await titles('label', other)).toEqual([]);
    expect(await titles('zebra', other)).toEqual(['Door code']);
    expect(await other.list({ limit: 1 })).toMatchObject({ data: [{ id: 'code', url: null }], next_cursor: 'code' });

    await host.knowledge.delete('code');
    expect(await titles('zebra', other)).toEqual([]);
    await expect(host.knowledge.delete('code')).rejects.toMatchObject({ code: 'not_found' });
  });

  it('keeps one whole version of an article that is written many times at once', async () => {
    const { host, titles } = await startHelp({ articles: {} });
    const text = (version) => `# Part ${version}\n\n${'zebra '.repeat(9_000)}`;
    const write = (version) => host.knowledge.put('one', { title: `V${version}`, text: text(version) });
    await Promise.all(Array.from({ length: 8 }, (_, version) => write(version).then(() => titles('zebra'))));
    const { title } = await host.knowledge.get('one');
    expect(await titles('zebra')).toEqual([`${title} › Part ${title.slice(1)}`]);
  });

  it.each([
    [{ url: 'javascript:alert(1)' }, /^url: /],
    [{ title: ' ' }, /^title: /],
    [{ text: 'a\0b' }, /^text: .*NUL/],
    [{ text: '# Only\n## Headings' }, /only headings/],
    [{ text: '# a\nb\n'.repeat(5_001) }, /over 5000 passages/],
    [{ text: 'x'.repeat(1_000_001) }, /^text: /],
  ])('refuses an article that is not valid, and keeps the one before (%#)', async (fields, message) => {
    const { host } = await startHelp();
    await expect(host.knowledge.put('returns', { ...RETURNS, ...fields })).rejects.toThrow(message);
    expect(await host.knowledge.get('returns')).toMatchObject(RETURNS);
  });

  it("never shows a tenant's articles to another, and exports and erases them with it", async () => {
    const { host, turnpike, visitor, titles } = await startHelp();
    const south = host.tenant('south');
    await south.knowledge.put('returns', SECRET);
    expect(await titles('zebra label', south.knowledge)).toEqual(
      expect.arrayContaining(['Door code', 'Returns › Labels']),
    );
    expect(await titles('zebra')).toEqual([]);
    expect((await visitor.say('zebra code')).raw).not.toContain('4711');

    const records = [];
    for await (const record of south.export()) if (record.type === 'article') records.push(record.data);
    expect(records).toMatchObject([{ id: 'returns', ...SECRET }]);
    await south.erase();
    expect(tablesWith(await dump(turnpike.dataDir), '4711')).toEqual([]);
    expect(await titles('zebra label', south.knowledge)).toEqual(['Returns › Labels']);
    await south.knowledge.put('new', { title: 'New', text: 'A new tenant with the same id.' });
    expect(await titles('zebra', south.knowledge)).toEqual([]);
  });

  it("trusts the operator's articles, and holds a permission back after a tenant's", async () => {
    const { host, visitor } = await startHelp({ rules: [{ source: 'host', tool: 'refund_order', action: 'run' }] });
    await host.tenant('north').knowledge.put('code', SECRET);
    await visitor.say('label');
    expect((await visitor.say('refund_order {"order":1}')).cards).toEqual([]);
    await visitor.say('zebra');
    expect((await visitor.say('refund_order {"order":2}')).cards).toMatchObject([{ reason: 'untrusted_text' }]);
  });

  it('gives whole passages, and fewer of them, where a result has little room', async () => {
    const text = Array.from({ length: 12 }, (_, at) => `## Part ${at}\n\n${'zebra "stripes" '.repeat(80)}`).join('\n');
    const { visitor } = await startHelp({
      articles: { a: { title: 'A', text } },
      limits: { host: { resultChars: 5_000 } },
    });
    const [result] = (await visitor.say('search_knowledge {"query":"zebra","limit":99}')).results;
    expect(result.cutFrom).toBeUndefined();
    expect(result.output.data.passages).toHaveLength(2);
  });
});
