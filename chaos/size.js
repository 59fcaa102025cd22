// What one turn costs two replicas and their PostgreSQL server. Needs Linux and a build.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startMcpServer } from '../bench/mocks/mcp.js';
import { questionAbout, startModel } from '../bench/mocks/model.js';
import { toolsFor } from '../bench/mocks/tools.js';
import { cardsOf, endedWell, mintVisitor, send } from './lib/client.js';
import { startStage } from './lib/stage.js';
import { withCleanUp } from './lib/util.js';

const [VISITORS, TURNS_PER_CHAT, CHATS] = [32, 5, 8];
const MS_PER_TICK = 10;
const KINDS = { 'One read': 'get_order', 'One approved write': 'update_order' };
const STORED = `select pg_current_wal_lsn() - '0/0' as log, sum(pg_total_relation_size(oid)) as tables
  from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace`;

/** Of a process and its children, living or not. */
function cpuMs(pid) {
  const family = spawnSync('pgrep', ['--parent', pid], { encoding: 'utf8' }).stdout.split('\n').filter(Boolean);
  const ticksOf = (member) => readFileSync(`/proc/${member}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
  try {
    return [pid, ...family].flatMap(ticksOf).reduce((sum, ticks) => sum + ticks * MS_PER_TICK, 0);
  } catch {
    // A child has just ended, and its time has gone to its parent.
    return cpuMs(pid);
  }
}

await withCleanUp(async (adopt) => {
  const model = await adopt(startModel());
  const shop = await adopt(startMcpServer(toolsFor(['order', 'product', 'customer', 'discount', 'return', 'page'])));
  const { postgres, replicas } = await startStage(adopt, { database: 'postgres', model, settings: {} });
  const postmaster = Number.parseInt(readFileSync(join(postgres.folder, 'postmaster.pid'), 'utf8'), 10);
  let requests = 0;
  const anyUrl = () => replicas[requests++ % replicas.length].url;
  const visitors = await Promise.all(Array.from({ length: VISITORS }, (_, index) => mintVisitor(anyUrl, shop, index)));

  async function stream({ token }, body) {
    const reply = await send(anyUrl(), token, 'POST', '/sveda/stream', body);
    if (!endedWell(reply)) throw new Error(`A turn failed: ${JSON.stringify(reply)}`);
    return cardsOf(reply.events).map(({ toolCallId }) => ({ toolCallId, decision: 'approve' }));
  }

  async function converse(visitor, tool, chats) {
    for (let turn = 0, chatId; turn < chats * TURNS_PER_CHAT; turn++) {
      if (turn % TURNS_PER_CHAT === 0) chatId = crypto.randomUUID();
      const toolDecisions = await stream(visitor, { chatId, prompt: questionAbout(tool, turn) });
      if (toolDecisions.length > 0) await stream(visitor, { chatId, toolDecisions });
    }
  }

  async function totals() {
    const [{ log, tables }] = await postgres.query(STORED);
    return {
      'Turnpike CPU, ms': cpuMs(replicas[0].pid()) + cpuMs(replicas[1].pid()),
      'PostgreSQL CPU, ms': cpuMs(postmaster),
      'Tables and indexes, kB': tables / 1000,
      'Write-ahead log, kB': log / 1000,
      Statements: readFileSync(postgres.log, 'utf8').match(/LOG: +(statement|execute)/g)?.length ?? 0,
    };
  }

  async function perTurn(tool, chats, logged = 'none') {
    await postgres.query(`alter system set log_statement = '${logged}'`);
    await postgres.query('select pg_reload_conf()');
    await sleep(500);
    const before = await totals();
    await Promise.all(visitors.map((visitor) => converse(visitor, tool, chats)));
    const turns = VISITORS * TURNS_PER_CHAT * chats;
    return Object.fromEntries(
      Object.entries(await totals()).map(([name, sum]) => [name, (sum - before[name]) / turns]),
    );
  }

  const table = {};
  for (const [kind, tool] of Object.entries(KINDS)) {
    // Logging each statement takes time, so they are counted while the replicas warm up.
    const { Statements } = await perTurn(tool, CHATS / 2, 'all');
    const figures = Object.entries({ ...(await perTurn(tool, CHATS)), Statements });
    table[kind] = Object.fromEntries(figures.map(([name, value]) => [name, Number(value.toFixed(1))]));
  }
  console.table(table);
});
