import { describe, expect, it } from 'vitest';
import { dump, tablesWith } from '../data/tables.ts';
import { startModel } from '../support/model.ts';
import { startShop } from '../support/shop.ts';
import { HOST_KEY, startTurnpike } from '../support/turnpike.ts';

describe("a mint's name and instructions", () => {
  const mint = { name: 'Ann\n"Lee"', instructions: 'She is on the free plan.' };

  it("follow the operator's and the tenant's, and are not in the token", async () => {
    const { visitor, model, turnpike } = await startShop({ instructions: 'Be brief.', mint });
    await turnpike.host('PATCH', '/api/v1/tenants/default', { instructions: 'We sell tea.' });
    await visitor.say('Hello');
    expect(model.requests[0].instructions).toMatch(
      /^Be brief\.\n\nWe sell tea\..*name is "Ann \\"Lee\\""\.\n\nShe is on the free plan\.$/s,
    );
    const payload = Buffer.from(visitor.token.slice('sveda_embed_'.length).split('.')[0], 'base64url').toString();
    expect(Object.keys(JSON.parse(payload))).toEqual(expect.not.arrayContaining(['name']));
    expect(payload).not.toContain('free plan');
  });

  it('hold with no screen, reach no other visitor, and go with a mint that has none', async () => {
    const { visitor, model, turnpike } = await startShop({ mint });
    await turnpike.host('POST', '/api/v1/tenants/default/workflow-steps', { visitor_id: 'visitor', prompt: 'Hello' });
    await (await turnpike.visitor({ visitor_id: 'other' })).say('Hello');
    await turnpike.visitor();
    await visitor.say('Hello');
    expect(model.requests.map(({ instructions }) => instructions.includes('free plan'))).toEqual([true, false, false]);
  });
});

describe("a policy's models", () => {
  it('are all that its visitor sees, can choose or fails over to', async () => {
    const [large, small] = await Promise.all([startModel(() => 'Large.'), startModel(() => ({ status: 401 }))]);
    const policies = { free: { models: [small.setting.id.toUpperCase()] } };
    const turnpike = await startTurnpike({ models: [large.setting, small.setting], policies });
    const visitor = await turnpike.visitor({ policy: 'free' });
    const { body } = await visitor.request('GET', '/sveda/embed/config');
    expect(body).toMatchObject({ default_model: small.setting.id, models: [{ id: small.setting.id }] });
    expect((await visitor.say('Hello', { model: large.setting.id })).status).toBe(422);
    expect((await visitor.say('Hello')).error).toBeDefined();
    expect(large.requests).toEqual([]);
    expect((await (await turnpike.visitor()).say('Hello')).text).toBe('Large.');
  });

  it('stop the start if one is not configured', async () => {
    await expect(startShop({ policies: { free: { models: ['tiny'] } } })).rejects.toThrow(
      'policies.free.models: There is no model "tiny"',
    );
  });
});

describe('memory', () => {
  const remember = (note) => `remember ${JSON.stringify({ note })}`;
  const notesOf = async (visitor) => (await visitor.request('GET', '/sveda/notes')).body.notes;
  async function withNote(options = {}) {
    const shop = await startShop({ memory: true, ...options });
    await shop.visitor.decide((await shop.visitor.say(remember('I prefer oolong.'))).cards[0]);
    return shop;
  }

  it('asks for every note, whatever rule there is, and shows all that the model will read', async () => {
    const { visitor } = await startShop({ memory: true, rules: [{ source: '*', action: 'run' }] });
    await visitor.say('get_order {"order":1}');
    const [card] = (await visitor.say(remember('I prefer\n oolong.\u{e0041}\u202e'))).cards;
    expect(card).toMatchObject({ input: { note: 'I prefer oolong.' }, choices: ['approve', 'deny'] });
    expect(card.details.at(-1)).toContain('an outsider could have written');
    await visitor.decide(card, 'deny');
    expect(await notesOf(visitor)).toEqual([]);
  });

  it("gives a note to that visitor's other chats as their own words, and to nobody else's", async () => {
    const { visitor, turnpike, model } = await withNote();
    await visitor.say('Hello', { chatId: 'other' });
    expect(model.requests.at(-1).userTexts[0]).toContain('I prefer oolong.');
    expect(model.requests.at(-1).instructions).not.toContain('oolong');
    for (const mint of [{ visitor_id: 'colleague' }, { tenant_id: 'other' }]) {
      await (await turnpike.visitor(mint)).say('Hello');
      expect(JSON.stringify(model.requests.at(-1).body)).not.toContain('oolong');
    }
  });

  it('changes nothing that the chat has already sent', async () => {
    const { visitor, model } = await withNote();
    await visitor.say('Hello');
    const [first, , last] = model.requests.map(({ body }) => body.messages);
    expect(last.slice(0, first.length)).toEqual(first);
  });

  it('forgets a note through the model or the API, in chats that had read it too', async () => {
    const { visitor, model } = await withNote();
    await visitor.decide((await visitor.say(remember('I use euros.'))).cards[0]);
    const [oolong, euros] = await notesOf(visitor);
    const chat = { chatId: 'other' };
    await visitor.say('Hello', chat);
    const [card] = (await visitor.say(`forget {"id":"${euros.id}"}`, chat)).cards;
    expect(card.details).toEqual(['The note: I use euros.']);
    await visitor.decide(card, 'approve', chat);
    expect((await visitor.request('DELETE', `/sveda/notes/${oolong.id}`)).status).toBe(204);
    expect((await visitor.request('DELETE', `/sveda/notes/${oolong.id}`)).status).toBe(404);
    await visitor.say('Hello', chat);
    expect(JSON.stringify(model.requests.at(-1).body)).not.toMatch(/oolong|euros/);
  });

  it('stays within its limits when cards are approved together', async () => {
    const { visitor } = await withNote({ limits: { notes: { count: 2, chars: 20 } } });
    expect((await visitor.say(remember('x'.repeat(21)))).results).toMatchObject([{ status: 'not_run' }]);
    expect((await visitor.say(remember('\u200d \u200c'))).results[0].output.error).toContain('must not be blank');
    const asked = await Promise.all(['a', 'b', 'c'].map((chatId) => visitor.say(remember(chatId), { chatId })));
    await Promise.all(asked.map(({ cards: [card] }) => visitor.decide(card, 'approve', { chatId: card.input.note })));
    expect(await notesOf(visitor)).toHaveLength(2);
    expect((await visitor.say(remember('One more.'))).results[0].output.error).toContain('room for 2 notes');
  });

  it('outlasts a mint, and is exported and erased with its visitor', async () => {
    const { turnpike, visitor } = await withNote();
    await visitor.request('DELETE', '/sveda/chat-histories/chat');
    await turnpike.visitor();
    const path = '/api/v1/tenants/default/visitors/visitor';
    const exported = await fetch(`${turnpike.url}${path}/export`, { headers: { authorization: `Bearer ${HOST_KEY}` } });
    const records = (await exported.text()).trim().split('\n').map(JSON.parse);
    expect(records.find(({ type }) => type === 'visitor').data.notes).toMatchObject([{ text: 'I prefer oolong.' }]);
    await turnpike.host('POST', `${path}/erase`);
    await turnpike.close();
    expect(tablesWith(await dump(turnpike.dataDir), 'oolong')).toEqual([]);
  });

  it('is off by default, and then leaves notes to be deleted but not read', async () => {
    const { turnpike, visitor, model } = await withNote();
    await turnpike.restart({ memory: undefined });
    await visitor.say('Hello', { chatId: 'other' });
    expect(JSON.stringify(model.requests.at(-1).body)).not.toMatch(/oolong|remember/);
    expect(await notesOf(visitor)).toHaveLength(1);
  });
});
