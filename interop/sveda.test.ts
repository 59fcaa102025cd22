import { expect, it } from 'vitest';
import { startModel } from '../test/support/model.ts';
import { obey } from '../test/support/shop.ts';
import { HOST_KEY, startTurnpike } from '../test/support/turnpike.ts';
import { inInterop, PYTHON } from './support/paths.ts';
import { startProgram } from './support/programs.ts';

const said = (content) => ({ role: 'user', content });
const ofType = (events, type) => events.filter((event) => event.type === type);
const outputs = (events) => ofType(events, 'tool.result').map(({ output }) => output);
const textOf = (events) => ofType(events, 'text.delta').reduce((text, { delta }) => text + delta, '');

/** Turnpike, reached only through Sveda's SDK, which also serves the tools. */
async function startProduct({ respond = obey, ...options } = {}) {
  const model = await startModel(respond);
  const limits = { host: { listTimeoutMs: 60_000 } };
  const { url } = await startTurnpike({ models: [model.setting], limits, ...options });
  const python = startProgram([PYTHON, inInterop('support/sveda_host.py')], {
    TURNPIKE_URL: url,
    TURNPIKE_HOST_API_KEY: HOST_KEY,
    PYTHONUTF8: '1',
  });
  async function sdk(method, args = {}, credentials = {}) {
    python.writeLine(JSON.stringify({ method, credentials, arguments: args }));
    return JSON.parse(await python.readLine());
  }

  async function signIn(user = { id: 'ann' }) {
    const session = await sdk('host.start_session', { user });
    const client = (method, args?) => sdk(`client.${method}`, args, { embed_token: session.token });
    const stream = (messages, more = {}) => client('chat.create_streamed', { messages, chat_id: 'chat', ...more });
    return { session, client, stream };
  }
  return { url, model, sdk, signIn };
}

it('mints, and raises its own errors for what Turnpike refuses', async () => {
  const { url, sdk, signIn } = await startProduct();
  const { session, client } = await signIn();
  expect(session).toMatchObject({ origin: url, token: expect.stringMatching(/^sveda_embed_/), expires_in: 3600 });
  expect(await client('embed.config')).toMatchObject({ capabilities: { restricted: false } });

  const mint = (args, host_api_key = HOST_KEY) => sdk('client.embed.create_token', args, { host_api_key });
  expect(await mint({})).toMatchObject({ visitor_id: expect.stringMatching(/^[\da-f-]{36}$/) });
  expect(await mint({}, 'wrong')).toMatchObject({ raised: 'AuthenticationError' });
  expect(await mint({ policy: 'lost' })).toEqual({ raised: 'APIError', message: expect.stringContaining('lost') });

  const { token } = await mint({ visitor_id: 'ben', grants: { mcp: { allow: ['get_*'] } } });
  const both = { host_api_key: HOST_KEY, embed_token: token };
  expect(await sdk('client.embed.config', {}, both)).toMatchObject({ capabilities: { mcp: { allow: ['get_*'] } } });
});

it('mints for a tenant with a request of its own', async () => {
  const { sdk } = await startProduct();
  const request = { method: 'POST', path: '/sveda/embed/token', payload: { tenant_id: 'acme', visitor_id: 'ann' } };
  const { token } = await sdk('client.request_json', request, { host_api_key: HOST_KEY });
  const { visitor } = await sdk('client.embed.config', {}, { embed_token: token });
  expect(visitor).toMatchObject({ tenant_id: 'acme' });
});

it('serves a read with its user, page and chat, and a failure with its message', async () => {
  const { model, signIn } = await startProduct();
  const { stream } = await signIn();
  const context = { title: 'Заказ № 7 ☕' };
  const events = await stream([said('get_order {"order":7,"note":"é 𝄞"}\ntrack_order {"order":7}')], { context });
  expect(outputs(events)).toHaveLength(2);
  expect(outputs(events)).toContainEqual({ order: 7, note: 'é 𝄞', user: 'ann', page: context, chat: 'chat' });
  expect(outputs(events)).toContainEqual({ success: false, error: 'The carrier is closed.' });
  expect(textOf(events)).toBe('Done.');
  expect(ofType(events, 'message.end')).toMatchObject([{ finishReason: 'stop' }]);
  expect(model.requests[0].instructions).toContain('Amounts are in euros.');
});

it('asks before a write, a deletion or a read that demands it, and runs only what is approved', async () => {
  const { stream } = await (await startProduct()).signIn();
  const messages = [said('refund_order {"order":1}\nerase_order {"order":2}\nget_invoice {"order":3}')];
  const asked = await stream(messages);
  const cards = ofType(asked, 'tool.call');
  expect(cards.map(({ confirmation }) => confirmation)).toEqual(['required', 'required', 'required']);
  expect(outputs(asked)).toEqual([]);

  const toolDecisions = cards.map(({ toolCallId }, index) => ({ toolCallId, decision: index ? 'deny' : 'approve' }));
  const decided = await stream(messages, { toolDecisions });
  expect(outputs(decided).filter(({ denied }) => !denied)).toEqual([{ refunded: [1] }]);
  expect(textOf(decided)).toBe('Done.');
});

it('keeps an earlier token working after a new mint has revoked its MCP token', async () => {
  const { signIn } = await startProduct();
  const firstTab = await signIn();
  await firstTab.stream([said('get_order {"order":1}')]);
  await signIn();
  expect(outputs(await firstTab.stream([said('get_order {"order":2}')]))).toMatchObject([{ order: 2 }]);
});

it('applies a policy to the modes and domains of its tools', async () => {
  const policies = { reader: { mcp: { allow: ['*'], domains: ['orders'], max_mode: 'read' } } };
  const { model, signIn } = await startProduct({ policies });
  await (await signIn({ id: 'ann', policy: 'reader' })).stream([said('Hi')]);
  expect(model.requests[0].tools).toEqual(['get_invoice', 'get_order', 'track_order']);
});

it('reaches a tool on the second page of its list', async () => {
  const calls = [
    { name: 'search_agent_tools', input: { query: 'report_299' } },
    { name: 'report_299', input: { order: 1 } },
  ];
  const { signIn } = await startProduct({ respond: (_, step) => (calls[step] ? { calls: [calls[step]] } : 'Done.') });
  const events = await (await signIn({ id: 'analyst' })).stream([said('Run the last report')]);
  expect(outputs(events).at(-1)).toMatchObject({ order: 1, user: 'analyst' });
});

it('hands a frontend tool to the caller, and reads its result', async () => {
  const { model, signIn } = await startProduct();
  const { stream } = await signIn();
  const messages = [said('get_selection {}')];
  const more = { client_tools: [{ name: 'get_selection' }] };
  const [{ toolCallId, toolName, target }] = ofType(await stream(messages, more), 'tool.call');
  expect(target).toBe('frontend');
  const result = { role: 'tool', parts: [{ type: 'tool-result', toolCallId, toolName, output: { row: 4 } }] };
  expect(textOf(await stream([...messages, result], more))).toBe('Done.');
  expect(model.requests.at(-1).results).toEqual([expect.stringContaining('{"row":4}')]);
});

it('answers without a stream, and lists, renames and deletes the chat', async () => {
  const { client } = await (await startProduct()).signIn();
  const chat_id = 'shop/7 é?';
  const answer = await client('chat.create', { messages: [said('Hi')], chat_id });
  expect(answer).toMatchObject({ explanation: 'Hello.', chat_id });
  expect(answer.tokens_used).toBeGreaterThan(0);
  expect(await client('histories.rename', { chat_id, title: 'Greeting' })).toEqual({ success: true });
  expect(await client('histories.list')).toMatchObject({ histories: [{ chatId: chat_id, title: 'Greeting' }] });
  const { history } = await client('histories.get', { chat_id });
  expect(history.messages).toMatchObject([said('Hi'), { role: 'assistant', content: 'Hello.' }]);
  expect(await client('histories.delete', { chat_id })).toEqual({ success: true });
  expect(await client('histories.get', { chat_id })).toMatchObject({ raised: 'APIError' });
});

it('loses no event to a character that Python takes for the end of a line', async () => {
  const note = 'one\u2028two\u2029three\u0085four';
  const calls = [{ name: 'get_order', input: { order: 1, note } }];
  const { signIn } = await startProduct({ respond: (_, step) => (step === 0 ? { calls } : note) });
  const events = await (await signIn()).stream([said('Hi')]);
  expect(ofType(events, 'tool.call')).toMatchObject([{ input: { note } }]);
  expect(outputs(events)).toMatchObject([{ note }]);
  expect(textOf(events)).toBe(note);
});
