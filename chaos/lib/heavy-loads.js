import { once } from 'node:events';
import { connect } from 'node:net';
import { insist, mintVisitor, send } from './client.js';
import { DUMPS_PER_TURN } from './mocks.js';
import { pick } from './util.js';

const HISTORY_ROUTES = ['/sveda/chat-histories', '/chat/ai-sdk', '/chat/ag-ui'];

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

let visitors = 1000;
const newVisitor = ({ load, shop }) => mintVisitor(load.anyUrl, shop, visitors++);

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
