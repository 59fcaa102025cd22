import { once } from 'node:events';
import { connect } from 'node:net';
import { insist, mintVisitor, send } from './client.js';
import { DUMPS_PER_TURN } from './mocks.js';
import { pick } from './util.js';

const HISTORY_ROUTES = ['/sveda/chat-histories', '/chat/ai-sdk', '/chat/ag-ui'];

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Each must fail, and alone. The last is slow for a TypeScript parser. */
const WORST_SCRIPTS = [
  'for (;;) {}',
  'const all = []; for (;;) all.push(String(all.length).repeat(1e6))',
  'await Promise.all(Array.from({ length: 1e5 }, (_, id) => tools.dump({ id })))',
  'await Promise.all([...Array(8).keys()].map((id) => tools.dump({ id: String(id) })))',
  'return Array(4e5).fill([[], {}])',
  `${'a < (b = '.repeat(40)}1${')'.repeat(40)}`,
];

let visitors = 1000;
const newVisitor = ({ load, shop }, tenant) => mintVisitor(load.anyUrl, shop, visitors++, tenant);

/** What one visitor can do to a process that everyone shares. It must go on serving. */
export const HEAVY_LOADS = {
  async 'large results'({ replicas, random, ...stage }) {
    const [{ url }, { token }] = [pick(random, replicas), await newVisitor(stage)];
    const dump = (index) =>
      send(url, token, 'POST', '/sveda/stream', { chatId: `dump-${index}`, prompt: 'Now: Dump.' });
    for (const reply of await Promise.all(times(3, dump))) {
      const results = reply.events.filter(({ type }) => type === 'tool.result').length;
      if (results < DUMPS_PER_TURN) stage.load.findings.push(['lost results', `${results} of ${DUMPS_PER_TURN} came`]);
    }
  },

  async 'flood of scripts'({ replicas, random, ...stage }) {
    const { url } = pick(random, replicas);
    const [flooder, other] = await Promise.all(['flooder', 'other'].map((tenant) => newVisitor(stage, tenant)));
    async function expectOf({ token }, code, wanted) {
      const { events } = await send(url, token, 'POST', '/sveda/stream', {
        chatId: code,
        prompt: `Now: Run ${code};;`,
      });
      const result = events.find(({ type, toolName }) => type === 'tool.result' && toolName === 'run_script');
      if (result?.status !== wanted)
        stage.load.findings.push(['wrong end of a script', JSON.stringify({ code, result })]);
    }
    await Promise.all([
      ...WORST_SCRIPTS.map((code) => expectOf(flooder, code, 'failed')),
      expectOf(other, 'return 1', 'ok'),
    ]);
    await expectOf(flooder, 'return 1', 'ok');
  },

  async 'unread histories'({ replicas, random, ...stage }) {
    const [{ url, port }, { token }] = [pick(random, replicas), await newVisitor(stage)];
    const content = `€${'word '.repeat(36_000)}`;
    const messages = times(39, (index) => ({ id: `m${index}`, role: index % 2 ? 'assistant' : 'user', content }));
    await send(url, token, 'POST', '/sveda/stream', { chatId: 'long', messages });
    const readers = times(24, (index) => {
      const socket = connect(port, '127.0.0.1').on('error', () => {});
      const route = HISTORY_ROUTES[index % HISTORY_ROUTES.length];
      socket.write(`GET ${route}/long HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n\r\n`);
      return socket;
    });
    await Promise.all(readers.map((socket) => once(socket, 'readable')));
    const { body } = await insist(() => url, token, 'GET', '/sveda/chat-histories/long');
    if (!(body.history?.messages.length >= messages.length)) stage.load.findings.push(['lost message', 'long']);
    for (const socket of readers) socket.destroy();
  },
};
