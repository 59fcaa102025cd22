import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { asHost, endedWell, listAll } from './client.js';
import { isHarmless } from './faults.js';
import { until } from './util.js';

/** A fault's effects reach a busy process a little after it. */
const AFTERMATH_MS = 1000;
const UNDER_WAY = ['new', 'sent'];

function countBy(items, keyOf) {
  const counts = new Map();
  for (const item of items) counts.set(keyOf(item), (counts.get(keyOf(item)) ?? 0) + 1);
  return counts;
}

async function eachOf(items, visit) {
  const queue = items[Symbol.iterator]();
  const work = async () => {
    for (const item of queue) await visit(item);
  };
  await Promise.all(Array.from({ length: 16 }, work));
}

async function finishedRuns(load) {
  for (const task of load.tasks) await asHost(load.anyUrl, 'PATCH', task, { paused: true });
  let runs;
  await until('the runs to end', async () => {
    runs = (await Promise.all(load.tasks.map((task) => listAll(load.anyUrl, `${task}/runs`)))).flat();
    return runs.every(({ finished_at }) => finished_at) || sleep(500);
  }).catch((error) => load.findings.push(['stuck run', error.message]));
  return runs;
}

/** What Turnpike says, through its API, once the load has ended. Then each chat must take one more turn. */
export async function gather(load) {
  const runs = await finishedRuns(load);
  const results = new Map();
  await eachOf(load.chats.values(), async (chat) => {
    const messages = await load.history(chat);
    const stored = new Set(messages.map(({ id }) => id));
    for (const id of chat.messages) if (!stored.has(id)) load.findings.push(['lost message', id]);
    for (const { type, toolCallId, status, decision, output } of messages.flatMap(({ parts }) => parts)) {
      if (type === 'tool-call') results.set(toolCallId, { decision });
      if (type === 'tool-result') results.get(toolCallId).status = status;
      if (output?.error?.includes('when it was resumed')) load.findings.push(['failed replay', toolCallId]);
    }
  });
  const tenants = await listAll(load.anyUrl, '/api/v1/tenants');
  const audit = (
    await Promise.all(tenants.map(({ id }) => listAll(load.anyUrl, `/api/v1/tenants/${id}/audit`)))
  ).flat();
  await eachOf(load.chats.values(), async (chat) => {
    if (!endedWell(await load.turn(chat, { prompt: 'Now: thanks.' }))) load.findings.push(['stuck chat', chat.id]);
  });
  return { runs, results, audit };
}

/** Compares the shop's ledger with what visitors did and saw, and with what Turnpike has on record. */
export function check({ load, ledger, struck, runs, results, audit }) {
  const findings = [...load.findings];
  const find = (condition, kind, detail) => condition && findings.push([kind, JSON.stringify(detail)]);
  const records = new Map(audit.map((record) => [record.id, record]));
  const ran = new Set(ledger.map(({ callId }) => callId));
  const runIds = new Set(runs.map(({ id }) => id));

  // An order is refunded once and a run restocks once, under whichever call id.
  const times = countBy(ledger, ({ input, chatId }) => input.id ?? chatId);
  for (const [what, count] of times) find(count > 1, 'duplicate write', { what, count });
  for (const entry of ledger) {
    const write = load.writes.get(entry.callId);
    const approved = write?.decision === 'approve';
    find(approved && !isDeepStrictEqual(write.input, entry.input), 'write unlike its card', entry);
    find(entry.tool === 'refund' ? !approved : !runIds.has(entry.chatId), 'unapproved write', entry);
    find(!['ok', 'unknown'].includes(records.get(entry.callId)?.outcome), 'unrecorded write', entry);
  }
  for (const record of audit) {
    find(UNDER_WAY.includes(record.outcome), 'open audit record', record);
    find(record.outcome === 'ok' && !record.read_only && !ran.has(record.id), 'missing write', record);
  }

  const harmful = struck.filter(({ fault }) => !isHarmless(fault));
  const decided = [...load.writes.values()].filter(({ decision }) => decision);
  for (const { toolCallId: id, decision, told, ...span } of decided) {
    const stored = results.get(id);
    const detail = { id, decision, told: [...told], stored, audit: records.get(id)?.outcome };
    find(stored?.decision !== decision || records.get(id)?.decision !== decision, 'lost decision', detail);
    find(stored?.status !== detail.audit, 'audit differs from chat', detail);
    if (decision === 'deny') find(stored?.status !== 'denied', 'lost decision', detail);
    else if (stored?.status === 'unknown') {
      const inFlight = harmful.some(({ from, to }) => from <= span.to && span.from <= to + AFTERMATH_MS);
      find(!inFlight, 'unknown without a fault', detail);
    } else find(stored?.status !== 'ok' || !ran.has(id), 'missing write', detail);
  }

  for (const id of load.runs) find(!runIds.has(id), 'lost run', id);
  const scheduled = runs.filter(({ due_at }) => due_at);
  for (const [due, count] of countBy(scheduled, (run) => `${run.task_id} ${run.due_at}`)) {
    find(count > 1, 'duplicate run', due);
  }
  const unknown = audit.filter(({ outcome }) => outcome === 'unknown');
  for (const { id, status } of runs) {
    find(
      status === 'completed' && !times.has(id) && !unknown.some(({ chat_id }) => chat_id === id),
      'missing write',
      id,
    );
  }

  const doubtful = decided.filter(({ toolCallId }) => results.get(toolCallId)?.status === 'unknown');
  const counts = {
    Faults: struck.length,
    'Approved writes': load.approved,
    'of them in the ledger': decided.filter(({ toolCallId }) => ran.has(toolCallId)).length,
    'of them from scripts': decided.filter(({ toolCallId, input }) => input.cents && ran.has(toolCallId)).length,
    'of them `unknown`': doubtful.length,
    '`unknown` and in the ledger': doubtful.filter(({ toolCallId }) => ran.has(toolCallId)).length,
    '`unknown` after the client was told `ok`': doubtful.filter(({ told }) => told.has('ok')).length,
    'Cards rejected or left': load.writes.size - load.approved,
    'Acknowledged messages': [...load.chats.values()].reduce((sum, { messages }) => sum + messages.length, 0),
    Chats: load.chats.size,
    'Scheduled runs': runs.length,
    'of them failed': runs.filter(({ status }) => status === 'failed').length,
  };
  return { findings, counts, faults: Object.fromEntries(countBy(struck, ({ fault }) => fault)) };
}
