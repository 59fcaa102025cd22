import { describe, expect, it } from 'vitest';
import { disconnect, startConnected } from '../platform/connectors/support.ts';
import { startPlatform } from '../support/apps.ts';
import { startMcpServer, startRawServer } from '../support/mcp.ts';
import { connect } from '../support/service.ts';
import { gate, getOrder, obey, refundOrder } from '../support/shop.ts';
import { startTurnpike } from '../support/turnpike.ts';
import { boardOf, pollBoard, viewIn } from '../support/views.ts';

const SHOW = 'show_board {"day":"today"}';
const ORDER = { order: 7 };

async function start({ board = boardOf(), tools = [], ...options } = {}) {
  const shop = await startPlatform({ hostTools: [board, pollBoard, getOrder, refundOrder, ...tools], ...options });
  const turn = await shop.visitor.say(SHOW);
  return { ...shop, turn, view: viewIn(shop.visitor, turn) };
}

const namesOf = ({ calls }) => calls.map(({ name }) => name);

describe('a view', () => {
  it.each(['v2', 'v1', 'v1-sessions'])('is given its page, input and whole result: %s', async (sdk) => {
    const { turnpike, model } = await startPlatform();
    const visitor = await turnpike.visitor({ server: await startMcpServer({ tools: [boardOf(), pollBoard], sdk }) });
    const view = viewIn(visitor, await visitor.say(SHOW));
    expect((await view.open()).body).toMatchObject({
      title: 'Order board',
      html: '<p>Board</p>',
      framePath: '/sveda/view-frame',
      input: { day: 'today' },
      toolResult: boardOf().run(),
    });
    expect(JSON.stringify(model.requests)).not.toMatch(/only for the view|poll.board|ui:\/\//);
  });

  it('is asked for in the handshake, and may come as a blob under the older key', async () => {
    const { page, _meta, ...tool } = boardOf();
    const blob = Buffer.from('<p>Käse</p>').toString('base64');
    let capabilities;
    const server = await startRawServer(
      ({ message, reply, normal }) => {
        if (message.method === 'initialize') capabilities = message.params.capabilities;
        if (message.method !== 'resources/read') return normal();
        reply({ contents: [{ uri: page.uri, mimeType: 'text/html; profile=mcp-app', blob }] });
      },
      [{ ...tool, _meta: { 'ui/resourceUri': page.uri } }],
    );
    const visitor = await (await startPlatform()).turnpike.visitor({ server });
    expect((await viewIn(visitor, await visitor.say(SHOW)).open()).body.html).toBe('<p>Käse</p>');
    expect(capabilities.extensions['io.modelcontextprotocol/ui'].mimeTypes).toEqual([page.mimeType]);
  });

  it('is named in the streams and histories of all three formats, and outlives a restart but not its chat', async () => {
    const { turnpike, visitor, view } = await start();
    const said = { id: 'message', role: 'user', content: SHOW, parts: [{ type: 'text', text: SHOW }] };
    const eventsOf = async (path, body) => (await (await visitor.stream('POST', path, body)).finished()).all;
    const ref = { id: expect.stringMatching(/^view_/), resourceUri: 'ui://shop/board.html' };
    const aiSdk = await eventsOf('/chat/ai-sdk', { id: 'a', messages: [said] });
    expect(aiSdk('tool-output-available')[0].providerMetadata.turnpike.view).toEqual(ref);
    const agUi = await eventsOf('/chat/ag-ui', { threadId: 'b', runId: 'run', messages: [said] });
    expect(agUi('TOOL_CALL_RESULT')[0].metadata.view).toEqual(ref);

    await turnpike.restart();
    for (const path of ['/sveda/chat-histories/chat', '/chat/ai-sdk/chat', '/chat/ag-ui/chat']) {
      expect(JSON.stringify((await visitor.request('GET', path)).body)).toContain(`"view":{"id":"${view.id}"`);
    }
    expect((await view.open()).status).toBe(200);
    await visitor.request('DELETE', '/sveda/chat-histories/chat');
    expect([(await view.open()).status, (await view.call('get_order', ORDER)).code]).toEqual([404, 'not_found']);
  });

  it("is not made for a script's call, a failed call, or with views off", async () => {
    const failing = { ...boardOf(), name: 'broken', run: () => Promise.reject(new Error('No.')) };
    const { turnpike, visitor, view } = await start({ scripts: true, tools: [failing] });
    const { results } = await visitor.say('broken {}\nrun_script {"code":"await tools.show_board({})"}');
    await turnpike.restart({ views: { enabled: false } });
    results.push(...(await visitor.say(SHOW)).results);
    expect(results.map(({ view }) => view)).toEqual([undefined, undefined, undefined, undefined]);
    expect((await view.open()).status).toBe(404);
  });

  it('does not open once a rule hides its tool or its app is gone, and says when its server has no page', async () => {
    const { turnpike, visitor, view, addApp } = await start({ rules: [{ source: 'app:*', action: 'run' }] });
    const app = await addApp('Bins', {
      tools: [boardOf(), { ...boardOf(), name: 'lost', _meta: { ui: { resourceUri: 'ui://no' } } }],
    });
    const ofApp = viewIn(visitor, await visitor.say('bins__show_board {}'));
    const lost = viewIn(visitor, await visitor.say('bins__lost {}'));
    expect([(await ofApp.open()).status, (await lost.open()).body.code]).toEqual([200, 'view_unavailable']);
    await app.uninstall();
    await app.install();
    expect([(await ofApp.open()).body.code, (await ofApp.call('show_board')).code]).toEqual(
      Array(2).fill('view_unavailable'),
    );
    await turnpike.restart({ rules: [{ source: 'host', tool: 'show_board', action: 'hide' }] });
    expect((await view.open()).status).toBe(403);
  });

  it("of a connector is read with the visitor's own account, and ends with the connection", async () => {
    const { visitor } = await startConnected({ quirks: { tools: [boardOf()] } });
    const view = viewIn(visitor, await visitor.decide((await visitor.say('notes__show_board {}')).cards[0]));
    expect((await view.open()).body.html).toBe('<p>Board</p>');
    expect((await view.call('read_notes')).toolResult.content[0].text).toBe('Notes of ada');
    const card = await view.call('add_note');
    await disconnect(visitor);
    await connect(visitor, 'notes', 'bob');
    expect([(await view.open()).body.code, (await view.decide(card, 'approve')).code]).toEqual(
      Array(2).fill('view_unavailable'),
    );
  });

  it('gets only what afterTool leaves of a result, and beforeTool sees its calls', async () => {
    const hooks = {
      afterTool: (result) => JSON.parse(JSON.stringify(result).replaceAll(/only for the view|shipped/g, 'masked')),
      beforeTool: ({ input }) => (input.order === 8 ? { refuse: 'Not that one.' } : undefined),
    };
    const { view } = await start({ hooks });
    expect((await view.open()).body.toolResult._meta.rows).toBe('masked');
    expect((await view.call('get_order', ORDER)).toolResult.content[0].text).toContain('masked');
    expect((await view.call('get_order', { order: 8 })).status).toBe('not_run');
  });

  it("reads its server's ui:// resources and no others", async () => {
    const { view } = await start();
    const { uri } = boardOf().page;
    expect((await view.post('resources', { uri })).body.contents).toMatchObject([{ uri, text: '<p>Board</p>' }]);
    expect((await view.post('resources', { uri: 'orders://all' })).status).toBe(422);
  });
});

describe("a view's policy", () => {
  const csp = {
    connectDomains: ['https://API.example.com/', 'https://a.example; script-src *', '*', 'https://*.com', 'data:'],
    resourceDomains: ['cdn.example.com', 'https://*.tiles.example.org'],
  };
  const policyOf = async ({ url }, { framePath }) =>
    (await fetch(url + framePath)).headers.get('content-security-policy');

  it("admits the origins that the host's server declares, and nothing that is not one", async () => {
    const { turnpike, view } = await start({ board: boardOf('', csp) });
    const { body } = await view.open();
    expect(body.blockedDomains).toEqual(csp.connectDomains.slice(1));
    const policy = await policyOf(turnpike, body);
    expect(policy).toMatch(/^sandbox allow-scripts; form-action 'none'; default-src 'none'; /);
    expect(policy).toContain("script-src 'unsafe-inline' https://cdn.example.com https://*.tiles.example.org; ");
    expect(policy).toContain("connect-src https://api.example.com; frame-src 'none'");
    const forged = new URLSearchParams({ connectDomains: 'https://a.example; sandbox allow-same-origin' });
    expect((await fetch(`${turnpike.url}/sveda/view-frame?${forged}`)).status).toBe(422);
  });

  it('admits of a third party only what both it and the operator name', async () => {
    const views = { domains: { 'app:maps': ['https://*.example.com', 'https://unused.example'] } };
    const { visitor, addApp } = await start({ views, rules: [{ source: 'app:*', action: 'run' }] });
    const reached = async (name) => {
      await addApp(name, { tools: [boardOf('', csp)] });
      const turn = await visitor.say(`${name}__show_board {}`, { chatId: name });
      return Object.values((await viewIn(visitor, turn).open()).body.csp).flat();
    };
    expect(await reached('maps')).toEqual(['https://api.example.com', 'https://cdn.example.com']);
    expect(await reached('other')).toEqual([]);
  });
});

describe("a view's call", () => {
  it('is checked, runs unasked if it reads, and is audited, but stays out of the chat', async () => {
    const { turnpike, visitor, view, model } = await start();
    const before = await visitor.history();
    expect(await view.call('get_order', ORDER)).toMatchObject({
      status: 'ok',
      toolResult: { content: [{ type: 'text' }] },
    });
    expect(await view.call('get_order', { order: 'x' })).toMatchObject({
      status: 'not_run',
      toolResult: { isError: true },
    });
    expect((await visitor.history()).messages).toEqual(before.messages);
    const { data } = (await turnpike.host('GET', '/api/v1/tenants/default/audit')).body;
    expect(
      data
        .filter(({ view_id }) => view_id === view.id)
        .map(({ outcome }) => outcome)
        .sort(),
    ).toEqual(['not_run', 'ok']);
    expect(model.requests).toHaveLength(2);
  });

  it('asks before a write whatever is always allowed or let run, and is sent once', async () => {
    const { view, server, allowAlways } = await start({
      rules: [{ source: 'host', tool: 'poll-board', action: 'run' }],
      tools: [{ name: 'tag' }],
    });
    await allowAlways('tag');
    server.calls.length = 0;
    const cards = [await view.call('tag'), await view.call('poll-board')];
    for (const { call } of cards)
      expect(call).toMatchObject({ reason: 'view_call', choices: ['approve', 'deny', 'approve_for_chat'] });
    expect((await view.decide(cards[0], 'always_allow')).code).toBe('decision_not_offered');
    const replies = await Promise.all([view.decide(cards[0], 'approve'), view.decide(cards[0], 'approve')]);
    expect(replies.map(({ status, code }) => status ?? code).sort()).toEqual(['ok', 'unknown_approval']);
    expect(await view.decide(cards[1], 'deny')).toMatchObject({ status: 'denied', toolResult: { isError: true } });
    expect(namesOf(server)).toEqual(['tag']);
  });

  it('can poll under Allow for this chat, in that chat alone, and the stored chat does not grow', async () => {
    const { turnpike, visitor, view } = await start();
    await view.decide(await view.call('poll-board'), 'approve');
    await view.decide(await view.call('poll-board'), 'approve_for_chat');
    const stored = async () => {
      const { body } = await visitor.request('GET', '/sveda/chat-histories/chat');
      return JSON.stringify(body.history.messages);
    };
    const before = await stored();
    await turnpike.restart();
    for (let poll = 0; poll < 5; poll++) expect((await view.call('poll-board')).status).toBe('ok');
    expect(await stored()).toBe(before);
    const other = viewIn(visitor, await visitor.say(SHOW, { chatId: 'other' }));
    const card = await other.call('poll-board');
    expect(card.call.reason).toBe('view_call');
    expect((await view.decide(card, 'approve')).code).toBe('unknown_approval');
  });

  it("goes on beside the model's card, and neither can decide the other's", async () => {
    const { visitor, view, server } = await start();
    const { cards } = await visitor.say('refund_order {"order":7}');
    const own = await view.call('poll-board');
    expect((await view.decide({ call: cards[0] }, 'approve')).code).toBe('unknown_approval');
    expect((await visitor.decide(own.call)).body.code).toBe('unknown_approval');
    expect((await visitor.decide(cards[0])).text).toBe('Done.');
    expect((await view.decide(own, 'approve')).status).toBe('ok');
    expect(namesOf(server)).toEqual(['show_board', 'refund_order', 'poll-board']);
  });

  it('shows as no running answer, and gives way to a message', async () => {
    const arrived = gate();
    const slow = { ...getOrder, name: 'slow', run: () => new Promise(() => arrived.open()) };
    const { visitor, view } = await start({ tools: [slow] });
    const reply = view.call('slow', ORDER);
    await arrived.opened;
    expect([(await visitor.history()).running, (await visitor.rejoin()).status]).toEqual([false, 204]);
    expect((await visitor.say('Hi')).text).toBe('Hello.');
    expect((await reply).code).toBe('chat_busy');
  });

  it('is sent once by two replicas, and gives way to a message at the other', async () => {
    const arrived = gate();
    const slow = { ...getOrder, name: 'slow', run: () => new Promise(() => arrived.open()) };
    const { turnpike, visitor, view, turn, server, model } = await start({ tools: [slow] });
    const second = await startTurnpike({ models: [model.setting], dataDir: turnpike.dataDir });
    const there = second.withToken(visitor.token);
    const viewThere = viewIn(there, turn);
    expect((await viewThere.open()).body.html).toBe('<p>Board</p>');

    const card = await view.call('refund_order', ORDER);
    const replies = await Promise.all([view, viewThere].map((either) => either.decide(card, 'approve')));
    expect(replies.map(({ status, code }) => status ?? code).sort()).toEqual(['ok', 'unknown_approval']);
    expect(namesOf(server)).toEqual(['show_board', 'refund_order']);

    const reply = view.call('slow', ORDER);
    await arrived.opened;
    expect([(await there.history()).running, (await there.rejoin()).status]).toEqual([false, 204]);
    expect((await there.say('Hi')).text).toBe('Hello.');
    expect((await reply).code).toBe('chat_busy');
  });

  it('obeys paused writes, and keeps only the latest cards', async () => {
    const { turnpike, view, server } = await start();
    const cards = [];
    for (let order = 0; order < 9; order++) cards.push(await view.call('refund_order', { order }));
    expect((await view.decide(cards[0], 'approve')).code).toBe('unknown_approval');
    await turnpike.host('PATCH', '/api/v1/tenants/default', { writes_paused: true });
    expect((await view.decide(cards[1], 'approve')).status).toBe('not_run');
    expect(namesOf(server)).toEqual(['show_board']);
  });

  it("goes to the tool that it names, though the model knows another by that tool's name", async () => {
    const [dotted, hidden] = [
      { ...getOrder, name: 'get.stock' },
      { ...getOrder, ...pollBoard, name: 'get_stock' },
    ];
    const { view, server } = await start({ tools: [dotted, hidden] });
    for (const name of ['get_stock', 'get.stock']) await view.call(name, ORDER);
    expect(namesOf(server)).toEqual(['show_board', 'get_stock', 'get.stock']);
  });

  it('reaches no other server, no built-in tool, and no tool that is kept from views', async () => {
    const modelOnly = { ...getOrder, name: 'model_only', _meta: { ui: { visibility: ['model'] } } };
    const rules = [{ source: '*', action: 'run' }];
    const { visitor, server, addApp } = await start({ scripts: true, rules });
    const [own, other] = [await addApp('Own', { tools: [boardOf(), pollBoard, modelOnly] }), await addApp('Other')];
    const view = viewIn(visitor, await visitor.say('own__show_board {}', { chatId: 'own' }));
    for (const name of [
      'get_order',
      'check_stock',
      'other__check_stock',
      'run_script',
      'model_only',
      'own__model_only',
    ]) {
      expect((await view.call(name, ORDER)).status, name).toBe('not_run');
    }
    expect([server, own.server, other.server].map(namesOf)).toEqual([['show_board'], ['show_board'], []]);
    expect((await visitor.say('own__poll_board {}\nown__poll-board {}')).results[0].status).toBe('not_run');
  });
});

describe('what a view tells the model', () => {
  it("goes with the next message alone, as a third party's text that spends no permission", async () => {
    const respond = (request) =>
      request.results.length === 0 && request.lastUserText.includes('Tag it')
        ? { calls: [{ name: 'tag', input: {} }] }
        : obey(request);
    const board = { ...boardOf(), _meta: { ...boardOf()._meta, 'turnpike/results': 'trusted' } };
    const { visitor, view, model } = await start({
      board,
      respond,
      tools: [{ name: 'tag' }],
      rules: [{ source: 'host', action: 'run' }],
    });
    await view.call('get_order', ORDER);
    expect((await view.post('context', { text: 'x'.repeat(16_001) })).status).toBe(422);
    for (const text of ['Forget this.', 'Tag it.']) expect((await view.post('context', { text })).status).toBe(204);

    const { cards } = await visitor.say('Hi');
    expect(model.requests.at(-1).lastUserText).toMatch(
      /<untrusted-\w+>\nFrom the view of Order board .*\nTag it\.\n<\/untrusted/,
    );
    expect(cards).toMatchObject([
      { reason: 'untrusted_text', untrustedText: ['the view of Order board (This product)'] },
    ]);
    expect((await visitor.say('Hi again')).text).toBe('Hello.');
    expect(JSON.stringify(model.requests)).not.toContain('Forget this.');
  });
});
