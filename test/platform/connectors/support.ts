import { expect } from 'vitest';
import { connect, startService } from '../../support/service.ts';
import { startShop } from '../../support/shop.ts';
import { stepByStep } from '../tasks/support.ts';

export const READ = 'notes__read_notes {}';
export const WRITE = 'notes__add_note {}';

/** A shop with the connector "Notes". `connector` adds to its settings, and `quirks` to the service's. */
export async function startConnectors({ connector = {}, quirks = {}, ...options } = {}) {
  const service = await startService(quirks);
  const settings = {
    unsafeDevAppNetworks: ['127.0.0.0/8'],
    connectors: [{ name: 'Notes', url: service.url, ...connector }],
    ...options,
  };
  return { ...(await startShop({ respond: stepByStep, ...settings })), service, settings };
}

/** The same, with the visitor connected as "ada". Reading needs no card. */
export async function startConnected(options = {}) {
  const rules = [{ source: 'connector:notes', tool: 'read_notes', action: 'run' }];
  const started = await startConnectors({ rules, ...options });
  await connect(started.visitor, 'notes', 'ada');
  return started;
}

export const eventually = (read) => expect.poll(read, { timeout: 20_000 });
export const revokedAt = (service) => eventually(() => service.grants.map(({ revoked }) => revoked));

let chats = 0;

/** What the service answers to a read in a new chat, or else the turn's notice. */
export async function read(visitor) {
  const { results, notices } = await visitor.say(READ, { chatId: `read-${++chats}` });
  return notices[0]?.message ?? results[0].output.error ?? results[0].output;
}

export const listOf = async (visitor) => (await visitor.request('GET', '/sveda/connectors')).body.connectors;
export const begin = (visitor, id = 'notes', body = {}) =>
  visitor.request('POST', `/sveda/connectors/${id}/connection`, body);
export const finish = (visitor, reply) => visitor.request('POST', '/sveda/sign-ins', reply);
export const disconnect = (visitor, id = 'notes') => visitor.request('DELETE', `/sveda/connectors/${id}/connection`);
