import { ok, strictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { importChat, OWNER, startDeployment } from '../lib/deployment.js';
import { fetchJson, fetchText } from '../lib/http.js';
import { cpuMsPer, interleave } from '../lib/measure.js';
import { figure, median, table } from '../lib/report.js';
import { verifiedTurn, withStage } from '../lib/stage.js';
import { trackingCode } from '../mocks/mcp.js';
import { questionAbout } from '../mocks/model.js';
import { pdfOf } from '../mocks/pdf.js';
import { COMMAND, newChat } from '../targets/turnpike.js';

export const title = 'Each interface, at a usual size and at ten times that';

const USUAL = { tenants: 2000, chats: 50, messages: 200, tools: 500, resultBytes: 100_000, pages: 5 };
const scaled = (factor) => Object.fromEntries(Object.entries(USUAL).map(([name, value]) => [name, value * factor]));

const asVisitor = ({ url, token }, method, path, body) => fetchJson(url + path, { method, token, body });
const command = ({ cwd }, ...args) => promisify(execFile)(process.execPath, [COMMAND, ...args], { cwd, env: {} });
const turn = (at, token, { offered, ...more } = {}) =>
  verifiedTurn(at.senderFor(token, more), { owner: OWNER, offered });
const listed = (path) => async (at) => ok((await at.asHost('GET', path.replace(':app', at.client_id))).data.length > 0);
const exported =
  (path) =>
  async ({ url, hostKey: token }) =>
    strictEqual(
      JSON.parse((await fetchText(url + path, { method: 'GET', token })).trim().split('\n').at(-1)).type,
      'end',
    );

const LINE = 'One order of linen shirts, in blue and in white.';
const LINES_A_PAGE = 50;

function extracted(name, fileOf) {
  return async ({ url, token, size }) => {
    const body = new FormData();
    body.append('files[]', new Blob([fileOf(Array(size.pages).fill(Array(LINES_A_PAGE).fill(LINE)))]), name);
    const headers = { authorization: `Bearer ${token}` };
    const { items } = await (await fetch(`${url}/sveda/documents/extract`, { method: 'POST', headers, body })).json();
    strictEqual(items[0].text.split(LINE).length - 1, size.pages * LINES_A_PAGE);
  };
}

async function chatInTerminal(at) {
  const running = command(at, 'chat', at.url, '--token', at.token, '--resume', 'long');
  running.child.stdin.end(`${questionAbout('get_order', 7)}\n`);
  ok((await running).stdout.includes(trackingCode(OWNER, 7)));
}

function approveInLongChat(at) {
  const send = async (text, onText) =>
    (await at.untilCard(at.token, text, { ...newChat(text), chatId: 'long' }))(onText);
  return verifiedTurn(send, { owner: OWNER, tool: 'update_order' });
}

async function warmVisitor(signIn, at, options) {
  const token = await signIn();
  await turn(at, token, options);
  return token;
}

/** Each has its label, what makes its job grow (if anything does), the work, and what is untimed and comes first. */
const OPERATIONS = [
  ['Mint', '', (at) => at.mint(OWNER, { tenant_id: 'shop-1' })],
  ['A turn in a new chat', '', (at) => turn(at, at.token)],
  ['A turn that brings a long chat', 'messages', (at) => importChat(at, randomUUID())],
  ['A turn in the long chat', 'messages', (at) => turn(at, at.token, { chatId: 'long' })],
  ['A card and its decision in the long chat', 'messages', approveInLongChat],
  ['A first turn with many tools', 'tools', (at, token) => turn(at, token, { offered: 1 }), (at) => at.withManyTools()],
  [
    'A later turn with many tools',
    'tools',
    (at, token) => turn(at, token, { offered: 1 }),
    (at) => warmVisitor(at.withManyTools, at, { offered: 1 }),
  ],
  ['A turn with a long result', 'resultBytes', turn, (at) => warmVisitor(at.withLongResults, at)],
  [
    'List chats',
    'chats',
    async (at) => ok((await asVisitor(at, 'GET', '/sveda/chat-histories')).histories.length > at.size.chats),
  ],
  ...['/sveda/chat-histories/long', '/chat/ai-sdk/long', '/chat/ag-ui/long'].map((path) => [
    `Read \`${path}\``,
    'messages',
    async (at) => {
      const reply = await asVisitor(at, 'GET', path);
      ok((reply.history ?? reply).messages.length > at.size.messages);
    },
  ]),
  ['Rename the long chat', '', (at) => asVisitor(at, 'PATCH', '/sveda/chat-histories/long', { title: 'Shirts' })],
  [
    'Delete a long chat',
    'messages',
    (at, id) => asVisitor(at, 'DELETE', `/sveda/chat-histories/${id}`),
    (at, id = randomUUID()) => importChat(at, id).then(() => id),
  ],
  ['Extract a text file', 'pages', extracted('orders.txt', (pages) => pages.flat().join('\n'))],
  ['Extract a PDF', 'pages', extracted('orders.pdf', pdfOf)],
  ['A page of tenants', '', listed('/api/v1/tenants')],
  ['A page of an app’s installations', '', listed('/api/v1/apps/:app/installations')],
  ['A page of audit records', '', listed('/api/v1/tenants/default/audit')],
  ['A tenant’s usage', '', listed('/api/v1/tenants/default/usage')],
  ['Activity', '', (at) => at.asHost('GET', '/api/v1/activity')],
  [
    'Uninstall an app',
    '',
    (at, path) => at.asHost('DELETE', path),
    async (at) => {
      const path = `/api/v1/tenants/shop-2/installations/${at.client_id}`;
      await at.asHost('PUT', path, { env: 'development' });
      return path;
    },
  ],
  ['Revoke a visitor', '', (at) => at.asHost('POST', '/api/v1/tenants/default/visitors/other/revoke')],
  ['Export a visitor', 'chats', exported('/api/v1/tenants/default/visitors/regular/export')],
  ['Export a quiet tenant', '', exported('/api/v1/tenants/shop-3/export')],
  [
    'Erase a quiet tenant',
    '',
    (at, confirm) => at.asHost('POST', `/api/v1/tenants/${confirm}/erase`, { confirm }),
    async (at, tenant_id = randomUUID()) => {
      await turn(at, await at.mint(OWNER, { tenant_id }));
      return tenant_id;
    },
  ],
  ['`turnpike --help`', '', (at) => command(at, '--help')],
  ['`turnpike chat`, resuming the long chat', 'messages', chatInTerminal],
  ['`turnpike backup`', 'tenants', (at) => command(at, 'backup', `${randomUUID()}.db`)],
];

const UNITS = { resultBytes: 'bytes' };

export const run = ({ quick }) =>
  withStage(async (keep) => {
    const sizes = quick
      ? [scaled(1), scaled(10)].map((size) => ({ ...size, tenants: size.tenants / 10 }))
      : [scaled(1), scaled(10)];
    const deployments = [await startDeployment(keep, sizes[0]), await startDeployment(keep, sizes[1])];
    const rows = [];
    for (const [label, grows, work, prepare] of OPERATIONS) {
      const samples = await interleave(deployments, quick ? 3 : 7, async (at) => {
        const prepared = await prepare?.(at);
        let ms;
        const cpuMs = await cpuMsPer(at, async () => {
          const startedAt = performance.now();
          await work(at, prepared);
          ms = performance.now() - startedAt;
          return 1;
        });
        return { ms, cpuMs };
      });
      const [ms, cpuMs] = ['ms', 'cpuMs'].map((unit) =>
        samples.map((rounds) => median(rounds.map((one) => one[unit]))),
      );
      const job = grows
        ? `${sizes.map((size) => figure(size[grows])).join(' and ')} ${UNITS[grows] ?? grows}`
        : 'The same';
      rows.push([label, job, ...[...ms, ms[1] / ms[0], cpuMs[1] / cpuMs[0]].map(figure)]);
    }
    const stored = sizes.map(({ tenants }) => figure(tenants)).join(' and ');
    const headings = ['Operation', 'Job', 'Ms, usual', 'Ms, large', 'Times as long', 'Times the server’s CPU'];
    return `The two deployments hold ${stored} tenants.\n\n${table(headings, rows)}`;
  });
