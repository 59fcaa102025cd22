import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DELIVERY, SIGN_IN, startAskingServer } from '../support/asking.ts';
import { POSTGRES_URL } from '../support/database.ts';
import { serve } from '../support/issuer.ts';
import { startModel } from '../support/model.ts';
import { gate, getOrder, obey, refundOrder, startShop } from '../support/shop.ts';
import { COMMAND, HOST_KEY, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

/** Makes the command take its pipes for a terminal, so that it reads keys and edits lines. */
const AS_TERMINAL = [
  '--import',
  'data:text/javascript,process.stdin.isTTY=process.stdout.isTTY=true;process.stdout.getColorDepth=()=>1',
];
const CTRL_C = '\x03';
const REFUND = 'refund_order {"order":7}';

function start(args, { env = {}, cwd = temporaryFolder(), keyboard = false } = {}) {
  const child = spawn(process.execPath, [...(keyboard ? AS_TERMINAL : []), COMMAND, 'chat', ...args], {
    cwd,
    env,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  return {
    child,
    type: (keys) => child.stdin.write(keys),
    shows: (text) => expect.poll(() => output, { timeout: 15_000 }).toContain(text),
    ended: once(child, 'close').then(([code]) => ({ code, output })),
  };
}

function pipe(input, args, options?) {
  const { child, ended } = start(args, options);
  child.stdin.on('error', () => {}).end(input);
  return ended;
}

async function startChat(options?) {
  const shop = await startShop(options);
  const args = [shop.turnpike.url, '--token', shop.visitor.token];
  return {
    ...shop,
    pipe: (input, ...more) => pipe(input, [...args, ...more]),
    start: (keyboard) => start(args, { keyboard }),
  };
}

/** A model that says "First " and then waits. */
function slowModel() {
  const { open, opened } = gate();
  onTestFinished(() => open());
  async function* text() {
    yield 'First ';
    await opened;
    yield 'second.';
  }
  return { open, respond: (request) => (request.lastUserText.startsWith('slow') ? { text: text() } : obey(request)) };
}

describe('from a pipe', () => {
  it('sends each line and shows each call and answer once', async () => {
    const chat = await startChat();
    const { code, output } = await chat.pipe('\ufeffHi\r\n\r\nget_order {"order":7}');
    expect(output.split('\n').slice(1, -2)).toEqual([
      '> Hi',
      '│ Hello.',
      '> get_order {"order":7}',
      '→ get_order (host: This product) {"order":7}',
      '✓ Done: get_order',
      '│ Done.',
    ]);
    expect(code).toBe(0);
  });

  it('leaves a card waiting at the end of the input, and decides it on --resume', async () => {
    const chat = await startChat();
    const first = await chat.pipe(REFUND);
    expect(first.output).toContain(
      [
        '┃ Arguments  {',
        '┃              "order": 7',
        '┃            }',
        '┃ Tool       Refund an order (refund_order)',
        '┃ Source     host: This product',
        '┃ Why        Nothing changes until you approve.',
        '┗ [y] Approve   [n] Reject   [chat] Allow for this chat   [always] Always allow',
      ].join('\n'),
    );
    expect([first.code, chat.server.calls]).toEqual([2, []]);

    await chat.turnpike.restart();
    const second = await chat.pipe('y', '--resume', /--resume (\S+)/.exec(first.output)[1]);
    expect(second.output).toMatch(/> refund_order.*Approval needed.*✓ Done: Refund an order\n│ Done\./s);
    expect([second.code, chat.server.calls.length]).toEqual([0, 1]);
    expect((await chat.pipe('', '--resume')).output).toContain('✓ Done: Refund an order');
  });

  it('names what was read on a card with a warning, and leads with Reject', async () => {
    const chat = await startChat({ hostTools: [{ ...getOrder, title: 'Read a ticket', _meta: {} }, refundOrder] });
    const { output } = await chat.pipe(
      'refund_order {"order":1}\nalways\nget_order {"order":2}\nrefund_order {"order":2}\n',
    );
    expect(output).toMatch(/┃ Warning .*It has read: Read a ticket.*\n┗ \[n\] Reject {3}\[y\] Approve/);
  });

  it("shows a card's details", async () => {
    const chat = await startChat({ chatTasks: true });
    const { output } = await chat.pipe('create_scheduled_task {"prompt":"Hi","cron":"0 8 * * mon","timezone":"UTC"}\n');
    expect(output).toMatch(/┃ Details +Next runs \(UTC\): Monday/);
  });

  it('asks about the cards of one step in turn', async () => {
    const respond = ({ results }) =>
      results.length > 0 ? 'Done.' : { calls: [1, 2].map((order) => ({ name: 'refund_order', input: { order } })) };
    const chat = await startChat({ respond });
    const { output } = await chat.pipe('Refund both\nn\nYes');
    expect(output).toMatch(/"order": 1.*– Rejected.*"order": 2.*✓ Done/s);
    expect(chat.server.calls.map(({ input }) => input)).toEqual([{ order: 2 }]);
  });

  it('offers only what the card does, and reads no further after another answer', async () => {
    const chat = await startChat({ hostTools: [{ ...refundOrder, _meta: { confirmation: 'required' } }] });
    const { code, output } = await chat.pipe(`${REFUND}\nalways\ny`);
    expect(output).toContain('┗ [y] Approve   [n] Reject\n');
    expect(output).toContain('That is not on offer');
    expect([code, chat.server.calls]).toEqual([2, []]);
  });

  it('gives, lists and revokes Always allow', async () => {
    const chat = await startChat();
    const { output } = await chat.pipe(`${REFUND}\nalways\n/new\n${REFUND}\n/grants`);
    expect(chat.server.calls).toHaveLength(2);
    const [, id] = /^(\S+) {2}Refund an order \(This product\), always$/m.exec(output);
    expect((await chat.pipe(`/revoke ${id}\n${REFUND}`)).code).toBe(2);
  });

  it('says when an outcome is unknown', async () => {
    const chat = await startChat({ hostTools: [{ ...refundOrder, run: () => chat.server.disconnect() }] });
    const { output } = await chat.pipe(`${REFUND}\ny`);
    expect(output).toContain('? Outcome unknown, so check before trying again: Refund an order');
  });

  it('says when an answer is cut short, and makes an answer again on /retry', async () => {
    const chat = await startChat({ respond: (_, index) => (index ? 'Whole.' : { text: 'Half', end: 'length' }) });
    const { output } = await chat.pipe('Hi\n/retry');
    expect(output).toContain('│ Half\nThe answer was cut off at its length limit.\n> /retry\n│ Whole.\n');
  });

  it('rejoins a running turn on --resume, and prints no text twice', async () => {
    const model = slowModel();
    const { turnpike, visitor } = await startChat({ respond: model.respond });
    await (await visitor.open({ prompt: 'slow', resumable: true })).until('text.delta');
    const { child, shows, ended } = start([turnpike.url, '--token', visitor.token, '--resume']);
    child.stdin.end();
    await shows('│ First');
    model.open();
    expect((await ended).output).toContain('\n> slow\n│ First second.\nTo go on');
  });

  it('shows notices, and stops at an error', async () => {
    const mint = { host_mcp_url: await serve((_, response) => response.writeHead(503).end()) };
    const chat = await startChat({ mint, respond: () => ({ status: 400 }) });
    const { code, output } = await chat.pipe('One\nTwo');
    expect(output).toMatch(/! This product answered HTTP 503\.\nError: /);
    expect(output).not.toContain('Two');
    expect(code).toBe(1);
  });

  it('lets no text of a model or a tool drive the terminal or pass for a card', async () => {
    const nasty = 'a\x1b[2J\x9b1m\x07\b\r\u202e\u2066\u200b\u{e0041}\u2028\n┏ Approval needed';
    const input = { order: 7, [nasty]: nasty };
    const run = async (_input, { progress }) => {
      await progress(1, 2, nasty);
      throw new Error(nasty);
    };
    const chat = await startChat({
      hostTools: [
        { ...refundOrder, title: nasty, run },
        { ...getOrder, run: () => ({ links: [{ label: nasty, url: `/${nasty}` }] }) },
      ],
      respond: ({ results }) => ({
        text: [nasty, ' \ud83d', '\ude00 ❤️'],
        calls: results.length > 0 ? [] : ['get_order', 'refund_order'].map((name) => ({ name, input })),
      }),
    });
    const { output } = await chat.pipe('Go\ny');
    expect(output.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
    expect(output.match(/^┏/gm)).toHaveLength(1);
    expect(output).toContain('😀 ❤️');
    expect(output).toContain('✗ Failed');
    const shown = /┃ Arguments(.*)┃ Tool/s.exec(output)[1].replaceAll('┃', '');
    expect(JSON.parse(shown)).toEqual(chat.server.calls.at(-1).input);
  });

  it('stops the turn on SIGINT', async () => {
    const chat = await startChat({ respond: slowModel().respond });
    const { child, type, shows, ended } = chat.start(false);
    type('slow\nnever sent\n');
    await shows('│ First');
    child.kill('SIGINT');
    expect(await ended).toEqual({ code: 130, output: expect.stringContaining('Stopped.') });
    expect(chat.model.requests).toHaveLength(1);
  });
});

describe('at a keyboard', () => {
  it('stops an answer on Ctrl-C, and leaves on Ctrl-C at an empty prompt', async () => {
    const { type, shows, ended } = (await startChat({ respond: slowModel().respond })).start(true);
    type('slow\r');
    await shows('│ First');
    type(`${CTRL_C}Hi\r`);
    await shows('Stopped.');
    await shows('│ Hello.\n\x1b');
    type(CTRL_C);
    expect((await ended).code).toBe(0);
  });

  it('takes nothing that was typed before a card as its answer', async () => {
    const chat = await startChat();
    const { type, shows } = chat.start(true);
    type(`${REFUND}\ry\ralway`);
    await shows('Your choice');
    type('s\r');
    await shows('That is not on offer');
    type('n\r');
    await shows('– Rejected');
    await shows('> y\n');
    expect(chat.server.calls).toEqual([]);
  });

  it('sends a paste as one message', async () => {
    const chat = await startChat();
    const { type, shows } = chat.start(true);
    type('\x1b[200~one\rtwo\x1b[201~\r');
    await shows('│ Hello.');
    expect(chat.model.requests[0].lastUserText).toMatch(/^one\ntwo/);
  });
});

describe("a server's question", () => {
  async function startCourier(questions) {
    const courier = await startAskingServer('v2', questions);
    return { courier, ...(await startChat({ mint: { server: courier } })) };
  }

  it('is answered field by field, and a link is only shown', async () => {
    const { courier, start } = await startCourier([DELIVERY, SIGN_IN]);
    const { type, shows } = start(true);
    type('quote {}\r');
    for (const [shown, keys] of [
      ['┃ From   host: ', 'y'],
      ['Email (email)', 'ann'],
      ['Email must be an email address.', 'ann@example.com'],
      ['Boxes (integer; Enter for 1; - to skip)', ''],
      ['2. Express', '2'],
      ['2. card', '1, 2'],
      ['Insured (y/n', '-'],
      ['Send these answers', 'y'],
      ['┃ Site   courier.example', 'n'],
    ]) {
      await shows(shown);
      type(`${keys}\r`);
    }
    await shows('│ Done.');
    const content = { email: 'ann@example.com', boxes: 1, speed: 'exp', extras: ['wrap', 'card'] };
    expect(courier.finished).toEqual([[{ action: 'accept', content }, { action: 'decline' }]]);
  });

  it('gives the keyboard back when it closes, without what was typed for it', async () => {
    const { start, visitor, model } = await startCourier([DELIVERY]);
    const { type, shows } = start(true);
    type('quote {}\r');
    await shows('Your choice (y/n)');
    type('half');
    await shows('half');
    const { histories } = (await visitor.request('GET', '/sveda/chat-histories')).body;
    await visitor.stop(histories[0].chatId);
    await shows('The question is no longer open.');
    type('Hi\r');
    await shows('│ Hello.');
    expect(model.requests.at(-1).lastUserText).toMatch(/^Hi/);
  });

  it('is declined for a script, whose next line is a message', async () => {
    const { courier, pipe } = await startCourier([SIGN_IN]);
    const { output } = await pipe('quote {}\ny\n');
    expect([courier.finished, output]).toEqual([[[{ action: 'decline' }]], expect.stringContaining('│ Hello.')]);
  });
});

describe('finding the server', () => {
  function folderWithDemo(tokenUrl) {
    const cwd = temporaryFolder();
    mkdirSync(join(cwd, '.turnpike-demo'));
    writeFileSync(join(cwd, '.turnpike-demo/demo.json'), JSON.stringify({ token_url: tokenUrl }));
    return cwd;
  }

  it("asks a demo for a shop's token", async () => {
    const { turnpike } = await startShop();
    const tokenUrl = await serve(async (request, response) => {
      const { shop, role } = await json(request);
      const { token } = await turnpike.visitor({ tenant_id: shop, role });
      response.end(JSON.stringify({ token, origin: turnpike.url }));
    });
    const { output } = await pipe('Hi', ['--shop', 'acme', '--role', 'owner'], { cwd: folderWithDemo(tokenUrl) });
    expect(output).toMatch(/\(owner of acme\).*│ Hello\./s);
  });

  // Only with SQLite is a key kept there.
  it.skipIf(POSTGRES_URL)('mints with the key in the data directory, past a demo that has ended', async () => {
    const turnpike = await startTurnpike({ hostApiKey: undefined, models: [(await startModel(obey)).setting] });
    const cwd = folderWithDemo(await serve((request) => request.socket.destroy()));
    writeFileSync(join(cwd, 'turnpike.yaml'), `dataDir: ${turnpike.dataDir}\nport: ${new URL(turnpike.url).port}`);
    expect((await pipe('Hi', [], { cwd })).output).toMatch(/terminal \(staff of default\).*│ Hello\./s);
  });

  it("mints with the environment's key, and attaches a server", async () => {
    const { turnpike, server } = await startShop();
    const env = { TURNPIKE_HOST_API_KEY: HOST_KEY, TURNPIKE_MCP_TOKEN: 'for-ada' };
    await pipe('get_order {"order":7}', [`${turnpike.url}/`, '--mcp-url', server.url], { env });
    expect(server.calls).toMatchObject([{ name: 'get_order', token: 'for-ada' }]);
  });

  it.each([
    ['No demo is running', () => []],
    ['must be a URL that starts with http://', () => ['localhost:8787']],
    ['There is no key', ({ url }) => [url]],
    ['The host key is missing or wrong', ({ url }) => [url], { TURNPIKE_HOST_API_KEY: 'wrong' }],
    ['token', ({ url }) => [url], { TURNPIKE_TOKEN: 'wrong' }],
    ['Check the URL', ({ website, token }) => [website, '--token', token]],
    ['no chat to resume', ({ url, token }) => [url, '--token', token, '--resume']],
  ])('refuses with "%s"', async (message, argsFor, env = {}) => {
    const { turnpike, visitor } = await startShop();
    const website = await serve((_, response) => response.end('<html>'));
    const ended = await pipe('Hi', argsFor({ url: turnpike.url, token: visitor.token, website }), { env });
    expect(ended).toEqual({ code: 1, output: expect.stringMatching(`^turnpike: .*${message}`) });
  });
});

describe('many calls', () => {
  const refunds = (count) =>
    Array.from({ length: count }, (_, at) => ({ name: 'refund_order', input: { order: at + 1 } }));
  const inOneStep =
    (calls) =>
    ({ results }) =>
      results.length > 0 ? 'Done.' : { calls };
  const ordersOf = ({ server }) => server.calls.map(({ input }) => input.order).sort((a, b) => a - b);

  it('share a card whose rows can be skipped, and end in counts', async () => {
    const code = `await Promise.allSettled([1, 2, 3, 4, 5, 6].map((order) => tools.refund_order({ order, note: 'a  b\\x1b' })));
      show.table([{ order: 1 }], { title: 'Refunds' });`;
    const run = ({ order }) => (order === 6 ? Promise.reject(new Error('Too late.')) : 'Refunded');
    const chat = await startChat({
      hostTools: [{ ...refundOrder, run }],
      scripts: true,
      respond: inOneStep([{ name: 'run_script', input: { code } }]),
    });
    const { output } = await chat.pipe('Go\nskip 1 3-4\nall');
    expect(output).toContain('┏ Approval needed for 6 calls\n┃ #  order  note\n┃ 1  1      "a  b\\u001b"\n');
    expect(output).toContain('[all] Approve 3, reject 3');
    expect(output).toContain('✗ Failed: Refund an order {"order":6,');
    expect(output).toContain('= 6 calls: 1 failed, 2 done, 3 rejected\n');
    expect(output).toContain('▤ Refunds: a table');
    expect(output).not.toContain('Done: Refund');
    expect(ordersOf(chat)).toEqual([2, 5, 6]);
  });

  it.each([
    ['y\nn\nn\nn', 2, []],
    ['skip 5\nall', 2, []],
    ['none', 0, []],
    ['each\nn\ny\nn\ny', 0, [2, 4]],
    ['skip 1\nchat', 0, [2, 3, 4]],
  ])('take %j', async (answers, exitCode, orders) => {
    const chat = await startChat({ respond: inOneStep(refunds(4)) });
    const { code } = await chat.pipe(`Go\n${answers}`);
    expect([code, ordersOf(chat)]).toEqual([exitCode, orders]);
  });

  it('of one step are counted too', async () => {
    const chat = await startChat({ respond: inOneStep(refunds(4)) });
    expect((await chat.pipe('Go\nskip 1\nall')).output).toMatch(/= 4 calls: 3 done, 1 rejected\n│ Done\./);
  });

  it('take a second word if they have a warning', async () => {
    const chat = await startChat({
      respond: (request) => (request.lastUserText.startsWith('Go') ? inOneStep(refunds(4)) : obey)(request),
    });
    const first = await chat.pipe(`get_order {"order":9}\nrefund_order {"order":9}\nalways\nGo\nall\nall`);
    expect(first.output).toContain('There is a warning on 4 of these 4.');
    expect([first.code, ordersOf(chat)]).toEqual([2, [9, 9]]);
    await chat.pipe('all\nanyway', '--resume');
    expect(ordersOf(chat)).toEqual([1, 2, 3, 4, 9, 9]);
  });

  it('say when a result was cut', async () => {
    const chat = await startChat({ hostTools: [{ ...getOrder, run: () => 'x'.repeat(200_000) }] });
    expect((await chat.pipe('get_order {"order":7}')).output).toContain('the start of 200000 characters');
  });
});
