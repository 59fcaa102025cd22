import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createTurnpike } from '../../src/index.ts';
import { POSTGRES_URL } from '../support/database.ts';
import { startModel } from '../support/model.ts';
import { spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

describe.skipIf(POSTGRES_URL)('a data directory', () => {
  it('is refused to a second process, by any path, until the first has closed or been killed', async () => {
    const model = await startModel(() => 'Hello.');
    const cwd = temporaryFolder();
    const options = { models: [model.setting], dataDir: join(cwd, '.turnpike') };
    await (await startTurnpike(options)).close();
    const first = await spawnTurnpike(model.env, cwd);
    const visitor = await first.visitor();

    symlinkSync(options.dataDir, join(cwd, 'link'));
    const second = startTurnpike({ ...options, dataDir: join(cwd, 'link') });
    await expect(second).rejects.toThrow(/link is in use by another Turnpike process.*TURNPIKE_DATABASE_URL/);
    expect((await visitor.say('Hi')).text).toBe('Hello.');

    await first.kill('SIGKILL');
    const again = (await startTurnpike(options)).withToken(visitor.token);
    expect((await again.history()).messages).toHaveLength(2);
  });

  it('names a lock file that something has written to', async () => {
    const dataDir = temporaryFolder();
    writeFileSync(join(dataDir, 'turnpike.lock'), 'A note that an editor saved here.');
    const { setting } = await startModel(() => 'Hello.');
    await expect(startTurnpike({ models: [setting], dataDir })).rejects.toThrow(/turnpike.lock: .*Delete it/);
  });

  it('can be opened by two runtimes of one process at once, and stays locked until both have closed', async () => {
    const model = await startModel(() => 'Hello.');
    const cwd = temporaryFolder();
    const options = { models: [model.setting], dataDir: join(cwd, '.turnpike'), logLevel: 'silent' };
    const [first, second] = await Promise.all([createTurnpike(options), createTurnpike(options)]);
    onTestFinished(second.close);
    const mints = Array.from({ length: 20 }, (_, n) => [first, second][n % 2].mint({ visitor_id: `${n}` }));
    expect(await Promise.all(mints)).toHaveLength(20);
    await first.close();
    await expect(spawnTurnpike(model.env, cwd)).rejects.toThrow('ended with 1');
    await second.close();
    await spawnTurnpike(model.env, cwd);
  });

  it('is not a file', async () => {
    const dataDir = join(temporaryFolder(), 'data');
    writeFileSync(dataDir, '');
    const models = [(await startModel(() => 'Hello.')).setting];
    await expect(startTurnpike({ models, dataDir })).rejects.toThrow(/^TURNPIKE_DATA_DIR: .* Name a folder/);
  });

  it('stays out of a repository that it lies in', async () => {
    const dataDir = temporaryFolder();
    const git = (...args) => execFileSync('git', args, { cwd: dataDir, encoding: 'utf8', stdio: 'pipe' });
    git('init');
    writeFileSync(join(dataDir, 'mine.txt'), '');
    await startTurnpike({ models: [(await startModel(() => 'Hello.')).setting], dataDir, hostApiKey: undefined });
    expect(git('status', '--short', '--untracked-files')).toBe('?? mine.txt\n');
  });

  it('gets no new secret when its own is missing', async () => {
    const turnpike = await startTurnpike({ models: [(await startModel(() => 'Hello.')).setting] });
    rmSync(join(turnpike.dataDir, 'secret'));
    await expect(turnpike.restart()).rejects.toThrow(/^TURNPIKE_SECRET: .* holds a database, but not its secret/);
    expect(readdirSync(turnpike.dataDir)).not.toContain('secret');
  });
});
