import { once } from 'node:events';
import { createServer } from 'node:http';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { createTurnpike, defineTool, ToolError } from '../../src/index.ts';
import { apiAt } from '../support/api.ts';
import { startModel } from '../support/model.ts';
import { gate, obey, startShop } from '../support/shop.ts';
import { temporaryFolder } from '../support/turnpike.ts';

describe('the runtime, started from code', () => {
  it("is mounted in the caller's server, with their tools and an AI SDK model", async () => {
    const { setting } = await startModel(obey, { wire: 'openai' });
    const notes = [];
    const turnpike = await createTurnpike({
      env: {},
      dataDir: temporaryFolder(),
      logLevel: 'silent',
      models: [createOpenAI({ baseURL: setting.baseUrl, apiKey: setting.apiKey })('gpt-4.1')],
      tools: [
        defineTool({
          name: 'whoami',
          description: 'Names the user.',
          readOnly: true,
          run: (_input, { visitor }) => visitor,
        }),
        defineTool({
          name: 'add_note',
          description: 'Adds a note.',
          inputSchema: z.object({ text: z.string(), pinned: z.boolean().default(false) }),
          run: (note) => void notes.push(note),
        }),
      ],
    });
    const server = createServer(turnpike.handler).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => turnpike.close().then(() => void server.close()));

    const { token } = await turnpike.mint({ tenant_id: 'acme', visitor_id: 'v1', role: 'owner' });
    const visitor = apiAt(`http://127.0.0.1:${server.address().port}`, turnpike.hostApiKey).withToken(token);
    const paused = await visitor.say('whoami {}\nadd_note {"text":"Call back"}');
    expect(paused.results[0].output).toEqual({ tenantId: 'acme', id: 'v1', role: 'owner' });
    expect(notes).toEqual([]);
    expect((await visitor.decide(paused.cards[0])).text).toBe('Done.');
    expect(notes).toEqual([{ text: 'Call back', pinned: false }]);
  });

  it('reports a tool that throws, hangs or returns what is not JSON', async () => {
    const tool = (name, run) => ({ name, description: name, run });
    const { visitor } = await startShop({
      tools: [
        tool('throws', () => Promise.reject(new ToolError('Out of stock.'))),
        tool('breaks', () => Promise.reject(new TypeError('fetch failed'))),
        tool('hangs', () => gate().opened),
        tool('bigint', () => 1n),
      ],
      rules: [{ source: 'builtin', action: 'run' }],
      limits: { host: { callTimeoutMs: 50 } },
    });
    const { results } = await visitor.say('throws {}\nbreaks {}\nhangs {}\nbigint {}');
    expect(results.map((result) => result.status)).toEqual(['failed', 'unknown', 'unknown', 'unknown']);
    expect(results[0].output.error).toBe('Out of stock.');
  });

  it.each(['run', 'preview'])(
    'logs an error that %s did not mean to show, and shows nobody its message',
    async (where) => {
      const fail = () => Promise.reject(new Error('relation "orders" does not exist'));
      const tool = { name: 'find', description: 'Finds.', readOnly: where === 'run', run() {}, [where]: fail };
      const { visitor, model, turnpike } = await startShop({ tools: [tool] });
      const turn = await visitor.say('find {}');
      expect(turn.results[0].output.error).toContain('internal error');
      expect(turn.raw + JSON.stringify(model.requests)).not.toContain('relation');
      expect(turnpike.logs).toContainEqual(
        expect.objectContaining({
          tool: 'find',
          err: expect.objectContaining({ message: expect.stringContaining('relation') }),
        }),
      );
    },
  );

  it('says of a tool that the visitor stopped that it was stopped', async () => {
    const { visitor } = await startShop({
      tools: [{ name: 'slow', description: 'Slow.', readOnly: true, run: () => gate().opened }],
    });
    const turn = await visitor.open({ prompt: 'slow {}' });
    await turn.until('tool.call');
    await visitor.stop();
    expect((await turn.finished()).results).toMatchObject([{ output: { error: 'The call was stopped.' } }]);
  });

  it('opens no card for a preview that hangs, and the turn goes on', async () => {
    const { visitor } = await startShop({
      tools: [{ name: 'stuck', description: 'Stuck.', preview: () => gate().opened, run() {} }],
      limits: { host: { callTimeoutMs: 50 } },
    });
    expect(await visitor.say('stuck {}')).toMatchObject({ cards: [], results: [{ status: 'not_run' }], text: 'Done.' });
  });

  it('refuses to start with a tool that cannot be offered', async () => {
    const tools = [{ name: 'broken', description: 'Broken.', inputSchema: { type: 'string' }, run() {} }];
    await expect(startShop({ tools })).rejects.toThrow(/^tools: broken/);
  });
});
