import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { it, onTestFinished, vi } from 'vitest';
import { migrate } from '../../src/infra/store/migrate.ts';
import { temporaryFolder } from '../support/turnpike.ts';
import { startStage } from './stage.ts';
import { withDatabase } from './tables.ts';
import { expectUsable } from './usable.ts';

const FOLDER = join(import.meta.dirname, 'formats');

// Once released, a dump is never changed or removed. If one fails here, a migration is missing or was edited.
it.each(readdirSync(FOLDER).filter((name) => name.endsWith('.jsonl')))(
  'data in %s is opened and used',
  async (name) => {
    const lines = readFileSync(join(FOLDER, name), 'utf8').trim().split('\n');
    const [{ format, madeAt, facts }, ...rows] = lines.map((line) => JSON.parse(line));
    const dataDir = temporaryFolder();
    await withDatabase(dataDir, async (db) => {
      await migrate(db, format);
      await db.deleteFrom('deployment').execute();
      for (const [table, row] of rows) await db.insertInto(table).values(row).execute();
    });

    // Its tokens and cards are still good at that time.
    vi.useFakeTimers({ toFake: ['Date'], now: madeAt, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const stage = await startStage();
    stage.service.grants.push(...(facts.serviceGrants ?? []));
    await expectUsable(stage, await stage.start({ dataDir }), facts);
  },
  90_000,
);
