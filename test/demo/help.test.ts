import { expect, it } from 'vitest';
import { openDemo } from './support.ts';

it('answers from its help articles, with a link to a heading that exists', async () => {
  const visitor = await (await openDemo()).signIn();
  for (const [question, anchor] of [
    ['How long does a refund take?', 'how-long-a-refund-takes'],
    ['What is the return policy?', 'return-policy'],
    ['What do I do about a lost parcel?', 'lost-or-damaged-parcels'],
  ]) {
    const [{ url }] = (await visitor.say(question)).all('citation');
    expect(new URL(url).hash).toBe(`#${anchor}`);
    expect(await (await fetch(url)).text()).toContain(`id="${anchor}"`);
  }
  expect((await visitor.say('How do I bake bread?')).text).toContain('do not cover that');
});
