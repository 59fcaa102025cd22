import { expect, it } from 'vitest';
import { choicesFor, viewCall, viewResult } from '../calls/view.ts';
import { memoryJson, parseEntry, parseMemory, upgradeTaint } from './stored.ts';

const storedCall = (call) => parseEntry(JSON.stringify({ kind: 'step', parts: [{ type: 'call', ...call }] })).parts[0];
const card = { reason: 'write', choices: ['approve', 'always_allow'], expiresAt: 0 };

it('shows the calls that format 11 stored as that version did', () => {
  const ofPage = storedCall({ state: 'waiting', card, source: { id: 'page', kind: 'page' } });
  expect(viewCall(ofPage, 'staff').target).toBe('frontend');

  const ofApp = storedCall({ state: 'waiting', card, steered: true, source: { id: 'app:1', clientId: 'stock' } });
  expect([choicesFor('staff', ofApp), ofApp.tainted]).toEqual([['approve'], true]);

  const links = [{ label: 'Order 7', url: '/orders/7' }];
  const done = storedCall({ state: 'done', result: { status: 'ok', value: { links } } });
  expect(viewResult(done, done.result).renderData).toEqual({ links });
});

it('counts the results and files that format 11 stored as untrusted, and keeps the keys that it reads', () => {
  const stored = { windowStart: 0, found: [], doubted: ['refund'], exposure: { apps: [], steered: [] } };
  const read = { type: 'call', name: 'ticket', readOnly: true, source: { id: 'host' }, clearance: 'read_only' };
  const step = { kind: 'step', parts: [{ ...read, result: { status: 'ok', value: 'Refund me.' } }] };
  const levelsAfter = (...window) => {
    const memory = parseMemory(JSON.stringify(stored));
    upgradeTaint(memory, window);
    expect(JSON.parse(memoryJson(memory))).toMatchObject(stored);
    return parseMemory(memoryJson(memory)).taint.read.map(({ level }) => level);
  };
  expect(levelsAfter({ kind: 'user' })).toEqual([]);
  stored.taintCovers = 2;
  expect(levelsAfter({ kind: 'user' }, step), 'stored by this version').toEqual([]);
  expect(levelsAfter({ kind: 'user' }, { kind: 'step', parts: [] }, step), 'continued by that one').toEqual([
    'unvetted',
  ]);
  delete stored.taintCovers;
  expect(levelsAfter({ kind: 'user', attachments: [{}] }, step)).toEqual(['third_party', 'unvetted']);
});
