import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DAY_MS } from '../../../src/util/time.ts';
import { stopClock } from '../../support/apps.ts';
import { startShop } from '../../support/shop.ts';

const TEXT = 'what-ada-wrote';

async function withText() {
  const { turnpike, visitor } = await startShop({ databaseUrl: undefined });
  await visitor.say(`${TEXT} `.repeat(1000));
  const filesWithText = () =>
    readdirSync(turnpike.dataDir).filter((name) => readFileSync(join(turnpike.dataDir, name)).includes(TEXT));
  expect(filesWithText()).not.toEqual([]);
  return { turnpike, visitor, filesWithText };
}

describe("SQLite's files", () => {
  it('hold nothing of a visitor once their erasure has answered', async () => {
    const { turnpike, filesWithText } = await withText();
    expect((await turnpike.host('POST', '/api/v1/tenants/default/visitors/visitor/erase')).status).toBe(204);
    expect(filesWithText()).toEqual([]);
  });

  it('are overwritten at once when they are large, and rebuilt at the next start', async () => {
    const { turnpike, filesWithText } = await withText();
    const database = new DatabaseSync(join(turnpike.dataDir, 'turnpike.db'), { timeout: 5000 });
    onTestFinished(() => database.close());
    database.exec('create table filler as select zeroblob(33 * 1024 * 1024); drop table filler');
    const freePages = () => database.prepare('pragma freelist_count').get().freelist_count;
    await turnpike.host('POST', '/api/v1/tenants/default/visitors/visitor/erase');
    expect(filesWithText()).toEqual([]);
    expect(freePages()).toBeGreaterThan(0);
    await turnpike.restart();
    expect(freePages()).toBe(0);
  });

  it('lose a chat that is deleted', async () => {
    const { visitor, filesWithText } = await withText();
    await visitor.request('DELETE', '/sveda/chat-histories/chat');
    await expect.poll(filesWithText).toEqual([]);
  });

  it('lose a chat that retention deletes', async () => {
    const { turnpike, filesWithText } = await withText();
    stopClock()(2 * DAY_MS);
    await turnpike.restart({ retention: { chatDays: 1 } });
    await expect.poll(filesWithText).toEqual([]);
  });

  it('lose, at the start, what format 11 left in free pages', async () => {
    const { turnpike, filesWithText } = await withText();
    await turnpike.close();
    const database = new DatabaseSync(join(turnpike.dataDir, 'turnpike.db'));
    database.exec('delete from entries; delete from chats; pragma user_version = 0; pragma wal_checkpoint(truncate)');
    database.close();
    expect(filesWithText()).toEqual(['turnpike.db']);
    await turnpike.restart();
    expect(filesWithText()).toEqual([]);
  });
});
