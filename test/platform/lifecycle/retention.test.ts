import { describe, expect, it } from 'vitest';
import { DAY_MS } from '../../../src/util/time.ts';
import { addApp, addVisitor } from '../../data/populate.ts';
import { startStage } from '../../data/stage.ts';
import { dump, tablesWith } from '../../data/tables.ts';
import { stopClock } from '../../support/apps.ts';
import { startTurnpike } from '../../support/turnpike.ts';

const MONTH = { chatDays: 30, auditDays: 30, runDays: 30, reportDays: 30, usageDays: 30, webhookDays: 30 };
const limits = { webhooks: { attempts: 1 } };

describe('retention', () => {
  it("deletes nothing of the users' by default, and with settings only what is older", async () => {
    const stage = await startStage();
    const turnpike = await stage.start({ limits });
    const read = () => dump(turnpike.dataDir);
    const app = await addApp(turnpike, 'north');
    const ada = await addVisitor(turnpike, app, 'north', 'ada');
    const erased = turnpike.client.tenant('gone+shop');
    await erased.install(app.client_id, { env: 'development' });
    await erased.erase();
    await expect.poll(async () => (await read()).outbox.every((row) => row.next_attempt_at === null)).toBe(true);
    await turnpike.close();
    const old = await read();

    stopClock()(40 * DAY_MS);
    await turnpike.restart();
    // A sweep drops the news of an erased tenant's uninstall that never got through.
    await expect.poll(async () => tablesWith(await read(), 'gone+shop')).toEqual([]);
    const visitor = await turnpike.visitor({ tenant_id: 'north', visitor_id: 'ada' });
    await visitor.say('Still here', { chatId: 'stock' });
    const { messages } = await visitor.history('stock');
    const kept = await read();
    for (const table of ['entries', 'images', 'audit', 'task_runs', 'content_reports', 'usage', 'grants']) {
      expect(kept[table], table).toEqual(expect.arrayContaining(old[table]));
    }

    await addVisitor(turnpike, app, 'north', 'bo');
    await turnpike.restart({ retention: MONTH });
    const swept = () => turnpike.logs.filter(({ msg }) => msg === 'old records were deleted');
    await expect.poll(swept).toHaveLength(6);
    const rows = await read();
    const ofAda = (table) => rows[table].filter((row) => row.visitor_id === 'ada');
    expect(ofAda('chats')).toMatchObject([{ id: 'stock' }]);
    expect((await visitor.history('stock')).messages).toEqual(messages);
    expect(['audit', 'task_runs', 'content_reports', 'usage'].map((table) => ofAda(table).length)).toEqual([
      0, 0, 0, 1,
    ]);
    expect(ofAda('tasks')).toMatchObject([{ id: ada.task_id }]);
    expect(tablesWith(rows, 'I am ada')).toEqual([]);
    const ofBo = tablesWith(rows, '"bo"');
    expect(ofBo).toEqual(expect.arrayContaining(['chats', 'audit', 'task_runs', 'content_reports', 'usage']));
    expect([rows.images.length, rows.outbox.length, rows.grants.length]).toEqual([1, 3, 2]);
  }, 90_000);

  it('refuses zero days, which could mean either always or never', async () => {
    const stage = await startStage();
    await expect(startTurnpike({ models: [stage.model.setting], retention: { chatDays: 0 } })).rejects.toThrow(
      /retention\.chatDays: .* left out.*found 0/,
    );
  });
});
