import { expect, it } from 'vitest';
import { dataUrl } from '../../files/support.ts';
import { startModel } from '../../support/model.ts';
import { spawnTurnpike } from '../../support/turnpike.ts';

/** Twenty times the largest body. A refusal that costs more ends the process. */
const HEAP_MB = 160;
const FULL = 8 * 1024 * 1024 - 1024;

const filled = (piece, bytes = FULL) => piece.repeat(Math.floor(bytes / piece.length));
const list = (item, count = FULL / (item.length + 1)) => `[${`${item},`.repeat(count - 1)}${item}]`;
const keys = (count) => `{${Array.from({ length: count }, (_, index) => `"k${index}":0`)}}`;
const withFile = (url) => JSON.stringify({ messages: [{ role: 'user', parts: [{ type: 'file', url }] }] });
const task = (fields) =>
  JSON.stringify({ visitor_id: 'v', prompt: 'Hi', cron: '0 8 * * *', timezone: 'UTC', ...fields });

const TURN = '/sveda/stream';
const TASKS = '/api/v1/tenants/north/tasks';

/** What is too much, where it is posted, and the status of its refusal. */
const EXCESSES = [
  ['characters in a message', TURN, () => `{"prompt":"${filled('a ')}"}`, 422],
  ['nesting', TURN, () => filled('[', FULL / 2) + filled(']', FULL / 2), 422],
  ['nesting that never closes', TURN, () => filled('['), 422],
  ['messages', TURN, () => `{"messages":${list('{}')}}`, 422],
  ['faults', TURN, () => `{"id":"a","messages":${list('{}', 99_000)}}`, 422],
  ['faults in AI SDK messages', '/chat/ai-sdk', () => `{"id":"a","messages":${list('{}', 99_000)}}`, 422],
  [
    'faults in AG-UI tools',
    '/chat/ag-ui',
    () => `{"threadId":"a","runId":"a","messages":[],"tools":${list('{}', 99_000)}}`,
    422,
  ],
  ['values', TURN, () => `{"messages":${list(list('{}', 999), 2000)}}`, 422],
  ['faults in all', TURN, () => `{"messages":${list(`{"role":"user","parts":${list('0', 99_000)}}`, 5)}}`, 422],
  ['blank ids', '/sveda/inbox/read', () => `{"ids":${list('""', 99_000)}}`, 422],
  ['escapes in a file', TURN, () => withFile(`data:,${filled('%00')}`), 422],
  ['bytes in an image', TURN, () => withFile(dataUrl(Buffer.from(`GIF89a${filled('a', FULL / 2)}`))), 422],
  ['characters in a time zone', TURN, () => `{"prompt":"Hi","timezone":"${filled('a/')}"}`, 422],
  ['characters in a locale', TURN, () => `{"prompt":"Hi","locale":"${filled('a-')}"}`, 422],
  ['unknown fields', '/sveda/inbox/read', () => keys(600_000), 422],
  ['characters in a report', '/sveda/content-reports', () => `{"reason":"${filled('a')}"}`, 400],
  ['characters in a name', '/api/v1/apps', () => `{"name":"${filled('a ')}"}`, 422],
  ['characters in a schedule', TASKS, () => task({ cron: filled('1,') }), 422],
  ['runs in a schedule', TASKS, () => task({ cron: '* * * * * *' }), 422],
  ["a stranger's bytes for OAuth", '/api/v1/oauth/token', () => keys(5000), 413],
];

it('refuses what is past a limit within a small heap, and serves on', { timeout: 180_000 }, async () => {
  const model = await startModel(() => 'Hello.');
  const turnpike = await spawnTurnpike({ ...model.env, NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` });

  for (const [index, [what, path, body, status]] of EXCESSES.entries()) {
    const visitor = await turnpike.visitor({ tenant_id: `tenant-${index}` });
    const send = /^\/(api|sveda\/embed)\//.test(path) ? turnpike.host : visitor.request;
    const reply = await send('POST', path, body()).catch(({ code }) => ({ status: code, body: '' }));
    expect(reply.status, what).toBe(status);
    expect(JSON.stringify(reply.body).length, what).toBeLessThan(2500);
  }
  expect(model.requests).toEqual([]);
  expect((await turnpike.host('POST', '/console/session', keys(5000))).body.message).toContain('4096 bytes');
  expect((await (await turnpike.visitor()).say('Hi')).text).toBe('Hello.');
});
