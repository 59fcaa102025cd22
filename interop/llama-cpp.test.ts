import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { runCommand, verdictsIn } from '../test/cli/eval-support.ts';
import { startMcpServer } from '../test/support/mcp.ts';
import { refundOrder } from '../test/support/shop.ts';
import { startTurnpike } from '../test/support/turnpike.ts';
import { inInterop, LLAMA_SERVER, SMALL_MODEL } from './support/paths.ts';
import { startProgram } from './support/programs.ts';

async function startLlama() {
  const template = inInterop('support/refunds.jinja');
  const program = startProgram([
    ...['sh', '-c', 'exec "$@" 2>&1', 'sh', LLAMA_SERVER, '--model', SMALL_MODEL, '--offline'],
    ...['--host', '127.0.0.1', '--port', '0', '--jinja', '--chat-template-file', template],
    ...['--ctx-size', '8192', '--parallel', '1', '--threads', '1', '--temp', '0'],
  ]);
  for (;;) {
    const url = /server is listening on (\S+)/.exec(await program.readLine())?.[1];
    if (url) return url;
  }
}

describe.for([
  ['anthropic', ''],
  ['openai', '/v1'],
  ['compatible', '/v1'],
])("%s/ on llama.cpp's own route", ([provider, basePath]) => {
  it('calls a tool, waits at its card, answers from the result and goes on', async ({ skip }) => {
    skip(!existsSync(LLAMA_SERVER), 'It needs micromamba on the PATH, to install llama.cpp.');
    const [url, server] = await Promise.all([startLlama(), startMcpServer({ tools: [refundOrder] })]);
    const turnpike = await startTurnpike({
      models: [{ id: `${provider}/smollm2`, baseUrl: url + basePath, apiKey: 'unused', maxOutputTokens: 60 }],
    });
    const visitor = await turnpike.visitor({ server });

    const asked = await visitor.say('Refund order 7');
    expect(asked.error).toBeUndefined();
    expect(asked.cards).toMatchObject([{ toolName: 'refund_order', input: { order: 7 } }]);
    expect(server.calls).toEqual([]);

    const answered = await visitor.decide(asked.cards[0]);
    expect(answered.error).toBeUndefined();
    expect(answered.text).toContain('refunded');
    expect(answered.end.usage.completionTokens).toBeGreaterThan(0);
    expect(server.calls).toHaveLength(1);

    const next = await visitor.say('Refund order 9');
    expect(next.cards).toMatchObject([{ input: { order: 9 } }]);
    expect(turnpike.logs.filter(({ level }) => level !== 'info')).toEqual([]);
  });
});

it('turnpike eval passes the right call from a small model, and names a wrong one', async ({ skip }) => {
  skip(!existsSync(LLAMA_SERVER), 'It needs micromamba on the PATH, to install llama.cpp.');
  const models = [{ id: 'compatible/smollm2', baseUrl: `${await startLlama()}/v1`, maxOutputTokens: 60 }];
  const { name, description, inputSchema } = refundOrder;
  const refundsSeven = { calls: { tool: name, arguments: { order: 7 } }, cards: name, says: 'refunded' };
  const cases = {
    tools: [{ name, description, inputSchema }],
    recordings: [{ tool: name, result: { refunded: 7 } }],
    decisions: { [name]: 'approve' },
    cases: [
      { name: 'refunds', messages: 'Refund order 7', expect: refundsSeven },
      { name: 'other order', messages: 'Refund order 9', expect: refundsSeven },
    ],
  };
  const files = { 'turnpike.yaml': { models, scripts: false, chatTasks: false }, 'evals/refunds.yaml': cases };
  const { code, stdout } = await runCommand(['eval', '--repeat=1', '--concurrency=1'], { files });
  expect([code, verdictsIn(stdout)], stdout).toEqual([1, { refunds: 'pass 1/1', 'other order': 'FAIL 0/1' }]);
  expect(stdout).toContain('Its calls: refund_order {"order":9}');
});
