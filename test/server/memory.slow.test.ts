import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listen } from '../../bench/lib/http.js';
import { startModel } from '../support/model.ts';
import { spawnTurnpike, temporaryFolder } from '../support/turnpike.ts';

async function startSmall(respond, heapMb = 512) {
  const cwd = temporaryFolder();
  // Replies wait their turn within the call's timeout, which a busy machine could pass.
  writeFileSync(join(cwd, 'turnpike.yaml'), 'limits: { host: { callTimeoutMs: 120000 } }');
  return spawnTurnpike({ ...(await startModel(respond)).env, NODE_OPTIONS: `--max-old-space-size=${heapMb}` }, cwd);
}

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** One character outside Latin-1 makes a string take two bytes for each. */
const LARGE = `€${'word '.repeat(800_000)}`;
const textResult = (text, more = {}) => ({ content: [{ type: 'text', text }], ...more });

/** A server whose tool `dump` holds back the end of each reply until `together` have begun. */
async function startDumper(result, { together = 1, gzip = false } = {}) {
  const encode = (text) => (gzip ? gzipSync(text) : Buffer.from(text));
  const start = encode(`{"jsonrpc":"2.0","result":${JSON.stringify(result)}`);
  const results = {
    initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } },
    'tools/list': { tools: [{ name: 'dump', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }] },
  };
  const unfinished = [];
  const server = await listen((_request, message, response) => {
    const { id, method } = message ?? {};
    if (id === undefined) return response.writeHead(202).end();
    const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'Not found' } };
    if (method !== 'tools/call') return response.end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
    response.writeHead(200, gzip ? { 'content-encoding': 'gzip' } : {}).write(start);
    unfinished.push(() => response.end(encode(`,"id":${JSON.stringify(id)}}`)));
    if (unfinished.length === together) for (const finish of unfinished.splice(0)) setTimeout(finish, together * 20);
  });
  onTestFinished(server.stop);
  return server;
}

/** Makes 32 calls in each of so many steps. */
function dumping(steps) {
  return ({ body }) => {
    const step = body.messages.filter(({ role }) => role === 'assistant').length;
    return step < steps ? { calls: times(32, (part) => ({ name: 'dump', input: { step, part } })) } : 'Done.';
  };
}

describe('with a small heap', { timeout: 120_000 }, () => {
  it.each([
    ['results', textResult(LARGE), 'ok'],
    [
      'errors that are mostly blank',
      textResult(`€ is not a currency here${' '.repeat(4e6)}`, { isError: true }),
      'failed',
    ],
  ])('a turn takes 96 %s of 4 MB', async (_, result, status) => {
    const turnpike = await startSmall(dumping(3), 320);
    const visitor = await turnpike.visitor({ server: await startDumper(result) });
    const { results } = await visitor.say('Dump');
    expect(results.map((each) => each.status)).toEqual(times(96, () => status));
  });

  it.each([false, true])('four turns take 128 replies of 4 MB that come at once (gzip: %s)', async (gzip) => {
    const turnpike = await startSmall(dumping(1));
    const visitor = await turnpike.visitor({ server: await startDumper(textResult(LARGE), { together: 128, gzip }) });
    const turns = await Promise.all(times(4, (index) => visitor.say('Dump', { chatId: `chat-${index}` })));
    expect(turns.flatMap(({ results }) => results.map(({ status }) => status))).toEqual(times(128, () => 'ok'));
  });

  it('90 unread requests for a history of 7 MB leave it readable to others', async () => {
    const turnpike = await startSmall(() => 'Hello.');
    const content = `€${'word '.repeat(36_000)}`;
    const messages = times(39, (index) => ({ id: `m${index}`, role: index % 2 ? 'assistant' : 'user', content }));
    const [ann, bo] = await Promise.all(['ann', 'bo'].map((visitor_id) => turnpike.visitor({ visitor_id })));
    for (const visitor of [ann, bo]) await visitor.turn({ messages });

    for (const route of ['/sveda/chat-histories', '/chat/ai-sdk', '/chat/ag-ui']) {
      for (const socket of times(30, () => connect(Number(turnpike.port), '127.0.0.1').pause())) {
        onTestFinished(() => void socket.destroy());
        socket.on('error', () => {});
        socket.write(`GET ${route}/chat HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${ann.token}\r\n\r\n`);
      }
    }
    for (let read = 0; read < 3; read++) expect((await bo.history()).messages).toHaveLength(40);
  });
});
