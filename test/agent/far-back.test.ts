import { describe, expect, it } from 'vitest';
import { startModel } from '../support/model.ts';
import { startTurnpike } from '../support/turnpike.ts';

describe('in a chat of 10 MB', () => {
  it('a late message can be edited, and one with over 8 MB after it is refused with nothing lost', async () => {
    const model = await startModel(() => 'Noted.');
    const visitor = await (await startTurnpike({ models: [{ ...model.setting, contextTokens: 100_000 }] })).visitor();
    const message = (index, content = 'word '.repeat(39_000)) => ({ id: `m${index}`, role: 'user', content });
    await visitor.turn({ messages: Array.from({ length: 40 }, (_, index) => message(index)) });
    for (let index = 40; index < 52; index++) await visitor.turn({ messages: [message(index)] });
    const questions = async () => (await visitor.history()).messages.filter(({ role }) => role === 'user');

    const refused = await visitor.turn({ messages: [message(0, 'Changed.')] });
    expect(refused.body).toMatchObject({ code: 'invalid_request', message: expect.stringContaining('too far back') });
    expect((await visitor.turn({ messages: [message(45, 'Changed.')] })).text).toBe('Noted.');
    const kept = await questions();
    expect(kept.map(({ id }) => id)).toEqual(Array.from({ length: 46 }, (_, index) => `m${index}`));
    expect(kept.at(-1).content).toBe('Changed.');
  });
});
