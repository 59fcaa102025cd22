import { describe, expect, it } from 'vitest';
import { startPlatform } from '../support/apps.ts';
import { POSTGRES_URL, runSql } from '../support/database.ts';

const TENANT = '/api/v1/tenants/default';
const ROUNDS = 15;

const atOnce = (length, request) => Promise.all(Array.from({ length }, (_, index) => request(index)));
const statusesOf = (replies) => replies.map(({ status }) => status).sort();

/** Holds each statement of this kind back for a moment, so that PostgreSQL's transactions overlap. SQLite's never do. */
async function startSlowAt(statement, options = {}) {
  const platform = await startPlatform(options);
  const sql = (text) => runSql(platform.turnpike.dataDir, text);
  if (POSTGRES_URL) {
    await sql(`create function dawdle() returns trigger language plpgsql as
        'begin perform pg_sleep(0.1); return null; end';
      create trigger dawdle before ${statement} execute function dawdle()`);
  }
  return { ...platform, host: platform.turnpike.host, sql };
}

/** Starts `rival` a little later with each round. Every order must end well, so no round depends on the timing. */
async function race(round, work, rival) {
  const late = new Promise((resolve) => setTimeout(resolve, round * 10)).then(rival);
  return Promise.all([work(), late]);
}

describe('requests that arrive together', { timeout: 90_000 }, () => {
  it('make no more tasks than the limit', async () => {
    const { host } = await startSlowAt('insert on tasks', { limits: { tasks: { perVisitor: 3 } } });
    const task = { visitor_id: 'visitor', prompt: 'Hi', cron: '0 8 * * *', timezone: 'UTC' };
    const replies = await atOnce(8, () => host('POST', `${TENANT}/tasks`, task));
    expect(statusesOf(replies)).toEqual([201, 201, 201, 422, 422, 422, 422, 422]);
  });

  it('leave no grant to a visitor who is revoked meanwhile', async () => {
    const { host, turnpike, server } = await startSlowAt('insert on grants');
    for (let round = 0; round < ROUNDS; round++) {
      const visitor = await turnpike.visitor({ server });
      const [card] = (await visitor.say('refund_order {"order":7}')).cards;
      const revoke = () => host('POST', `${TENANT}/visitors/visitor/revoke`);
      await race(round, () => visitor.decide(card, 'always_allow'), revoke);
      expect((await host('GET', `${TENANT}/grants`)).body.data).toEqual([]);
    }
  });

  it('leave no installation of an app that is deleted meanwhile', async () => {
    const { host, addApp, sql } = await startSlowAt('insert on installations');
    for (let round = 0; round < ROUNDS; round++) {
      const app = await addApp('Stock', { tenants: [] });
      await race(round, app.install, () => host('DELETE', `/api/v1/apps/${app.client_id}`));
      expect(await sql('select id from installations')).toEqual([]);
    }
  });

  it('never delete a chat under a turn', async () => {
    const { visitor, sql } = await startSlowAt('delete on chats');
    for (let round = 0; round < ROUNDS; round++) {
      await visitor.say('Hi');
      const remove = () => visitor.request('DELETE', '/sveda/chat-histories/chat');
      const [{ status }, turn] = await race(round, remove, () => visitor.say('refund_order {"order":7}'));
      expect([200, 409]).toContain(status);
      expect(turn).toMatchObject({ status: 200, error: undefined });
      expect(await sql('select seq from entries where chat_key not in (select key from chats)')).toEqual([]);
    }
  });

  it('use a link to the console once', async () => {
    const { host } = await startSlowAt('delete on console_passes');
    const { url } = (await host('POST', '/api/v1/developers/ada/console-links', {})).body;
    const replies = await atOnce(4, () => host('POST', '/console/session', { link: url.split('/').at(-1) }));
    expect(statusesOf(replies)).toEqual([200, 401, 401, 401]);
  });

  it('queue one run of a task that is running, and answer each', async () => {
    const { host } = await startSlowAt('insert on task_runs', { respond: () => new Promise(() => {}) });
    const task = { visitor_id: 'visitor', prompt: 'Hi', cron: '0 8 * * *', timezone: 'UTC' };
    const runs = `${TENANT}/tasks/${(await host('POST', `${TENANT}/tasks`, task)).body.id}/runs`;
    const statuses = async () => statusesOf((await host('GET', runs)).body.data);
    await host('POST', runs);
    await expect.poll(statuses).toEqual(['running']);
    expect(statusesOf(await atOnce(6, () => host('POST', runs)))).toEqual(Array(6).fill(202));
    expect(await statuses()).toEqual(['queued', 'running']);
  });
});
