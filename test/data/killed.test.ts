import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { POSTGRES_URL, runSql, SECRET } from '../support/database.ts';
import { startModel } from '../support/model.ts';
import { startTurnpike, temporaryFolder } from '../support/turnpike.ts';

/** What a server on SQLite 3.45 and format 11 left when it was killed after one turn. All its rows are in the log. */
const FOLDER = join(import.meta.dirname, 'killed');

it.skipIf(POSTGRES_URL)('a database whose write-ahead log was never merged is opened whole', async () => {
  const dataDir = temporaryFolder();
  for (const name of readdirSync(FOLDER)) {
    writeFileSync(join(dataDir, basename(name, '.gz')), gunzipSync(readFileSync(join(FOLDER, name))));
  }
  const models = [(await startModel(() => 'Hello again.')).setting];
  const visitor = await (await startTurnpike({ models, dataDir, secret: SECRET })).visitor();
  await visitor.say('Still there?');

  const texts = (await visitor.history()).messages.map(({ content }) => content);
  expect(texts).toEqual(['Hi', 'Hello.', 'Still there?', 'Hello again.']);
  expect(await runSql(dataDir, 'select * from pragma_integrity_check')).toEqual([{ integrity_check: 'ok' }]);
});
