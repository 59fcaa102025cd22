import { execFile } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, it } from 'vitest';
import { populate } from '../../data/populate.ts';
import { startStage } from '../../data/stage.ts';
import { dump } from '../../data/tables.ts';
import { expectUsable } from '../../data/usable.ts';
import { databaseFor, POSTGRES_URL } from '../../support/database.ts';
import { COMMAND, temporaryFolder } from '../../support/turnpike.ts';

const ON_SQLITE = { databaseUrl: undefined };

const run = (args, env = {}) =>
  new Promise((resolve) => {
    execFile(process.execPath, [COMMAND, ...args], { env, cwd: temporaryFolder() }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

/** A backup of a running deployment, put in a new data directory. */
async function restoredFrom({ dataDir }) {
  const [file, restored] = [join(temporaryFolder(), "Zoë's backup.db"), temporaryFolder()];
  const backup = await run(['backup', file], { TURNPIKE_DATA_DIR: dataDir });
  expect(backup).toMatchObject({ code: 0, stdout: expect.stringContaining('Keep TURNPIKE_SECRET') });
  copyFileSync(file, join(restored, 'turnpike.db'));
  return { file, restored };
}

describe('turnpike backup', () => {
  it('writes a private file beside a busy server, from which everything is restored', async () => {
    const stage = await startStage();
    const { turnpike, second, facts } = await populate(stage, ON_SQLITE);
    const busy = await turnpike.visitor({ tenant_id: 'busy' });
    let copying = true;
    const copied = restoredFrom(turnpike).finally(() => {
      copying = false;
    });
    for (let n = 0; copying && n < 500; n++) expect((await busy.say('Hi', { chatId: `${n}` })).text).toBe('Hello.');
    const { file, restored } = await copied;
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readdirSync(join(file, '..'))).toEqual(["Zoë's backup.db"]);

    await Promise.all([turnpike.close(), second.close()]);
    await expectUsable(stage, await stage.start({ ...ON_SQLITE, dataDir: restored }), facts);
  }, 90_000);

  it('replaces no file, leaves none when it fails, and says what to do', async () => {
    const [empty, damaged, out] = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
    writeFileSync(join(damaged, 'turnpike.db'), 'Not a database. '.repeat(100));
    writeFileSync(join(out, 'old.db'), 'old');
    const refusals = [
      ['old.db', { TURNPIKE_DATA_DIR: damaged }, 'exists already'],
      ['new.db', { TURNPIKE_DATA_DIR: damaged }, 'not a database'],
      ['no/folder.db', { TURNPIKE_DATA_DIR: damaged }, 'There is no folder'],
      ['new.db', { TURNPIKE_DATA_DIR: empty }, 'There is no database at'],
      ['new.db', { TURNPIKE_DATABASE_URL: 'postgres://unused' }, 'pg_dump'],
    ];
    for (const [name, env, why] of refusals) {
      const { code, stderr } = await run(['backup', join(out, name)], env);
      expect([code, stderr]).toEqual([1, expect.stringMatching(`^turnpike: .*${why}`)]);
    }
    expect([readdirSync(empty), readdirSync(out)]).toEqual([[], ['old.db']]);
    expect(readFileSync(join(out, 'old.db'), 'utf8')).toBe('old');
  }, 90_000);
});

describe('turnpike copy-db', () => {
  const NEEDS = 'needs PostgreSQL: set TURNPIKE_TEST_DATABASE_URL';
  const copy = async (from, to) =>
    run(['copy-db', '--data-dir', from], { TURNPIKE_DATABASE_URL: (await databaseFor(to)).databaseUrl });

  it('moves every row from a stopped server to an empty database, once', async ({ skip }) => {
    skip(!POSTGRES_URL, NEEDS);
    const stage = await startStage();
    const { turnpike, facts } = await populate(stage, ON_SQLITE);
    await Promise.all(Array.from({ length: 120 }, (_, n) => turnpike.visitor({ visitor_id: `${n}` })));
    const target = temporaryFolder();
    expect(await copy(turnpike.dataDir, target)).toMatchObject({ code: 1, stderr: expect.stringContaining('in use') });

    const { file, restored } = await restoredFrom(turnpike);
    const { code, stdout, stderr } = await copy(restored, target);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/^Copying rows \d+ of \d+/)]);
    const rows = await dump(target);
    const source = new DatabaseSync(file);
    const asText = (row) => JSON.stringify(Object.values(row).map(String));
    for (const table of Object.keys(rows)) {
      const expected = source.prepare(`select * from ${table}`).all();
      expect(rows[table].map(asText).sort(), table).toEqual(expected.map(asText).sort());
    }
    // One more is the row of `continuity`.
    expect(stdout).toContain(`Copied ${Object.values(rows).flat().length + 1} rows`);

    expect(await copy(restored, target)).toMatchObject({ code: 1, stderr: expect.stringContaining('not empty') });
    await expectUsable(stage, await stage.start({ dataDir: target }), facts);
  }, 90_000);

  it('leaves the target empty when it fails half way', async ({ skip }) => {
    skip(!POSTGRES_URL, NEEDS);
    const { restored } = await restoredFrom(await (await startStage()).start(ON_SQLITE));
    const source = new DatabaseSync(join(restored, 'turnpike.db'));
    // SQLite takes text in a number's column, and PostgreSQL does not.
    source.exec("insert into budgets (tenant_id, tenant_tokens) values ('north', 'many')");
    source.close();
    const target = temporaryFolder();
    expect(await copy(restored, target)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Nothing was copied'),
    });
    expect(await dump(target)).toEqual({});
  }, 90_000);
});
