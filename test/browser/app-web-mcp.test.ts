import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeInBrowser } from '../support/browser.ts';
import { openChat } from './page.ts';

const POLYFILL = readFileSync(
  join(import.meta.dirname, '../../node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js'),
  'utf8',
);

const REGISTER = `
  window.ran = [];
  window.withdrawal = new AbortController();
  const register = (name, execute, annotations) => document.modelContext.registerTool(
    { name, description: 'Does it.', inputSchema: { type: 'object' }, annotations, execute },
    { signal: withdrawal.signal },
  );
  register('cart.read', (input) => ({ items: ran.push(input) }), { readOnlyHint: true });
  register('cart_empty', (input) => ({ content: [{ type: 'text', text: 'Emptied ' + ran.push(input) }] }));
  register('broken', () => ({ isError: true, content: [{ type: 'text', text: 'No cart.' }] }), { readOnlyHint: true });
  register('slow', (input) => new Promise(() => ran.push(input)));`;

async function openWithTools(script = '') {
  const chat = await openChat({ script: `${POLYFILL};${REGISTER}${script}`, hostTools: [] });
  return { ...chat, ran: () => chat.page.evaluate('ran') };
}

describeInBrowser("the WebMCP tools of the host's page", () => {
  it('run unasked only with readOnlyHint', async () => {
    const { say, button, shows, ran, cards, model, outcomes } = await openWithTools();
    await say('cart_read {"page":2}\nbroken {}\ncart_empty {"all":true}');
    await expect.poll(ran, { timeout: 10_000 }).toEqual([{ page: 2 }]);
    expect(await cards.innerText()).toContain('Cart empty');
    await button('Approve').click();
    await shows('Done.');
    expect(await ran()).toEqual([{ page: 2 }, { all: true }]);
    expect(JSON.stringify(model.requests.at(-1).results)).toMatch(/items.*No cart.*Emptied 2/);
    expect(await outcomes()).toEqual(['Done', 'Failed', 'Approved · Done']);
  });

  it('have an unknown outcome if withdrawn in mid-call, and are offered no more', async () => {
    const { page, say, button, shows, ran, model } = await openWithTools();
    await say('slow {}');
    await button('Approve').click();
    await expect.poll(ran, { timeout: 10_000 }).toHaveLength(1);
    await page.evaluate('withdrawal.abort()');
    await shows('Done.');
    expect(JSON.stringify(model.requests.at(-1).results)).toContain('outcome of this call is unknown');
    expect(model.requests.at(-1).tools).toEqual([]);
  });

  it('are kept from the assistant by webMcp = false', async () => {
    const { say, shows, model } = await openWithTools('chat.webMcp = false;');
    await say('Hi');
    await shows('Hello.');
    expect(model.requests[0].tools).toEqual([]);
  });
});
