import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startModel } from '../support/model.ts';
import { obey } from '../support/shop.ts';
import { writeTree } from '../support/tree.ts';
import { COMMAND, spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const SETTINGS = `
dataDir: data
chatTasks: false
scripts: false
policies:
  developer: { code: true }
  clerk: { mcp: { allow: ['*'] } }
`;
const REFUNDS = 'export function refundOrder(id) {\n  return ledger.reverse(id);\n}\n';

const index = (cwd, ...args) =>
  new Promise((resolve) => {
    execFile(process.execPath, [COMMAND, 'index', ...args], { cwd, env: {} }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

/** The built server, whose searches run on a thread of their own, beside a folder `repo` that is not yet indexed. */
async function startProject(files) {
  const cwd = writeTree({ 'turnpike.yaml': SETTINGS, 'outside.txt': 'Outside the root.' });
  writeTree(files, join(cwd, 'repo'));
  const model = await startModel(obey);
  const turnpike = await spawnTurnpike(model.env, cwd);
  const developer = await turnpike.visitor({ policy: 'developer' });
  const call = async (name, input, visitor = developer) =>
    (await visitor.say(`${name} ${JSON.stringify(input)}`)).results[0].output;
  const paths = async (query) => (await call('search_code', { query })).data.hits.map(({ path }) => path);
  return { cwd, model, turnpike, developer, call, paths };
}

describe('the code tools', { timeout: 90_000 }, () => {
  it('are offered once there is an index, and only where a policy turns code on', async () => {
    const { cwd, model, turnpike, developer, call } = await startProject({ 'refunds.ts': REFUNDS });
    await developer.say('Hi');
    await index(cwd, 'repo');
    await developer.say('Hi');
    expect(model.requests.map(({ tools }) => tools)).toEqual([[], ['read_code_file', 'search_code']]);

    const others = [
      {},
      { policy: 'clerk' },
      { grants: { code: true } },
      { policy: 'developer', grants: { code: false } },
    ];
    for (const [id, mint] of others.entries()) {
      const visitor = await turnpike.visitor({ visitor_id: `other-${id}`, ...mint });
      expect(await call('search_code', { query: 'refund' }, visitor)).toMatchObject({ success: false });
      expect(model.requests.at(-1).tools).toEqual([]);
    }
  });

  it('follow the operator’s rules for built-in tools', async () => {
    const rule = 'rules: [{ source: builtin, tool: read_code_file, action: hide }]';
    const cwd = writeTree({ 'turnpike.yaml': SETTINGS + rule, 'repo/refunds.ts': REFUNDS });
    await index(cwd, 'repo');
    const model = await startModel(obey);
    const turnpike = await startTurnpike({
      models: [model.setting],
      configFile: join(cwd, 'turnpike.yaml'),
      dataDir: join(cwd, 'data'),
    });
    await (await turnpike.visitor({ policy: 'developer' })).say('Hi');
    expect(model.requests[0].tools).toEqual(['search_code']);
  });

  it('search and read what was indexed, and nothing else', async () => {
    const long = `${'// Süße 😀 filler\n'.repeat(300)}const needle = 1;\n`;
    const { cwd, call, paths, turnpike } = await startProject({
      'src/refunds.ts': REFUNDS,
      'src/orders.py': 'def order_of(refund): pass',
      'src/long.ts': long,
      'src/在庫.ts': '// 倉庫の在庫を検索します',
      'empty.ts': '',
      '.env': 'KEY=hidden',
      ...Object.fromEntries(Array.from({ length: 24 }, (_, n) => [`bulk/${n}.md`, 'bulky '.repeat(240)])),
    });
    symlinkSync(join(cwd, 'outside.txt'), join(cwd, 'repo/link.txt'));
    await index(cwd, 'repo');

    expect(await call('search_code', { query: 'refund_order' })).toEqual({
      success: true,
      data: {
        hits: [
          { path: 'src/refunds.ts', start_line: 1, end_line: 3, offset: 0, text: REFUNDS, score: expect.any(Number) },
        ],
      },
    });
    expect(await paths('where is the ledger reversed for refunds?')).toEqual(['src/refunds.ts', 'src/orders.py']);
    expect(await paths('orders.py')).toEqual(['src/orders.py']);
    expect(await paths('ledgerOfZebras')).toEqual(['src/refunds.ts']);
    expect(await paths('在庫検索')).toEqual(['src/在庫.ts']);
    expect(await paths('"needle* NEAR( text: \0 -')).toEqual(['src/long.ts']);
    for (const query of ['', '*', 'hidden', 'outside']) expect(await paths(query)).toEqual([]);
    const { hits, left_out } = (await call('search_code', { query: 'bulky', limit: 99 })).data;
    expect([hits.length, left_out]).toEqual([10, 14]);

    const [hit] = (await call('search_code', { query: 'needle' })).data.hits;
    expect(hit.text).toBe(
      `${long
        .split('\n')
        .slice(hit.start_line - 1, hit.end_line)
        .join('\n')}\n`,
    );
    expect((await call('read_code_file', { path: hit.path, offset: hit.offset })).data.content).toBe(hit.text);

    let whole = '';
    for (let data = { offset: 0, length: 0, has_more: true }; data.has_more; whole += data.content) {
      const input = { path: './src\\long.ts', offset: data.offset + data.length, length: 2_212 };
      ({ data } = await call('read_code_file', input));
    }
    expect(whole).toBe(long);
    expect((await call('read_code_file', { path: 'empty.ts' })).data).toMatchObject({ content: '', total: 0 });
    for (const path of ['../outside.txt', join(cwd, 'outside.txt'), 'link.txt', '.env', 'src', 'empty.ts\0']) {
      expect(await call('read_code_file', { path })).toEqual({
        success: false,
        error: expect.stringContaining('No file with that path'),
      });
    }
    expect(await turnpike.kill('SIGTERM')).toEqual([0, null]);
  });

  it('follow the index as it is updated, damaged and built anew', async () => {
    const { cwd, call, paths } = await startProject({ 'a.ts': 'alpha' });
    await index(cwd, 'repo');
    expect(await paths('alpha')).toEqual(['a.ts']);

    writeTree({ 'a.ts': 'omega' }, join(cwd, 'repo'));
    await index(cwd, 'repo');
    expect([await paths('alpha'), await paths('omega')]).toEqual([[], ['a.ts']]);

    rmSync(join(cwd, 'data/code'), { recursive: true });
    mkdirSync(join(cwd, 'data/code'));
    writeFileSync(join(cwd, 'data/code/index.db'), 'Not a database. '.repeat(100));
    expect((await call('search_code', { query: 'omega' })).error).toBe('The code index cannot be read right now.');
    expect(await index(cwd, 'repo')).toMatchObject({ code: 1, stderr: expect.stringContaining('remove its folder') });

    rmSync(join(cwd, 'data/code'), { recursive: true });
    writeTree({ 'b.ts': 'alpha' }, join(cwd, 'repo'));
    await index(cwd, 'repo');
    expect(await paths('alpha')).toEqual(['b.ts']);
  });
});

describe('turnpike index', () => {
  it('says what it did, and names what it left out in a way that cannot drive the terminal', async () => {
    const cwd = writeTree({ 'a.ts': 'alpha', 'clear\x1b[2J.pem': '', 'logo.png': Buffer.from([137, 80, 0, 0]) });
    const { stdout, stderr } = await index(cwd, '.', '--verbose');
    expect(stderr).toContain('Listing files');
    expect(stdout.split('\n')).toEqual([
      'secret: .turnpike/',
      'secret: clear\\u001b[2J.pem',
      'binary: logo.png',
      'Files in the index: 1 (1 added, 0 changed, 0 unchanged, 0 removed).',
      'Left out: 2 secret, 1 binary. --verbose names them.',
      expect.stringMatching(/^Saved in .*\.turnpike.code.index\.db$/),
      '',
    ]);
  });

  it('refuses a folder that is not there', async () => {
    expect(await index(temporaryFolder(), 'missing')).toMatchObject({
      code: 1,
      stderr: 'turnpike: missing is not a folder that can be read (ENOENT).\n',
    });
  });
});
