import { expect, it } from 'vitest';
import { startModel } from '../support/model.ts';
import { startTurnpike } from '../support/turnpike.ts';

async function start(wire, name) {
  const { setting, requests } = await startModel(() => 'Hello.', { wire, name });
  return { turnpike: await startTurnpike({ models: [setting] }), requests };
}

it('marks the ends of this request and the last for Claude, within its four marks', async () => {
  const { turnpike, requests } = await start('anthropic', 'claude-sonnet-5-5');
  const visitor = await turnpike.visitor({});
  for (const text of ['One', 'Two', 'Three']) await visitor.say(text);
  const marked = requests[2].body.messages.map(({ content }) => 'cache_control' in content.at(-1));
  expect(marked).toEqual([false, false, true, false, true]);
});

it.each([
  ['gpt-6.1-sol', { mode: 'explicit' }],
  ['gpt-5.5', undefined],
])("lets %s reuse the instructions across a visitor's chats, and no further", async (name, breakpoint) => {
  const { turnpike, requests } = await start('openai', name);
  const [ada, bo] = [await turnpike.visitor({ visitor_id: 'ada' }), await turnpike.visitor({ visitor_id: 'bo' })];
  await ada.say('Hi', { chatId: 'one' });
  await ada.say('Hi', { chatId: 'two' });
  await bo.say('Hi', { chatId: 'one' });
  const keys = requests.map(({ body }) => body.prompt_cache_key);
  expect(keys.map((key) => key === keys[0])).toEqual([true, true, false]);
  expect(requests[0].body.input[0].content[0].prompt_cache_breakpoint).toEqual(breakpoint);
});
