import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { POSTGRES_URL } from '../../support/database.ts';
import { populate } from '../populate.ts';
import { startStage } from '../stage.ts';
import { dump, emptyTables } from '../tables.ts';

// Run it before each release that adds a migration: npx vitest run --config test/data/formats/vitest.config.ts
it('writes a dump in the present format', async () => {
  expect(POSTGRES_URL, 'A dump is made on SQLite, whose numbers are read as numbers').toBeUndefined();
  const { turnpike, facts } = await populate(await startStage());
  const { schema_version, ...tables } = await dump(turnpike.dataDir);
  expect(emptyTables(tables)).toEqual([]);

  const format = schema_version.length;
  const rows = Object.entries(tables).flatMap(([table, rows]) => rows.map((row) => [table, row]));
  const lines = [{ format, madeAt: Date.now(), facts }, ...rows].map((line) => `${JSON.stringify(line)}\n`);
  writeFileSync(join(import.meta.dirname, `format-${format}.jsonl`), lines.join(''));
});
