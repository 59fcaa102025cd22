import { lstatSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { writeTree } from '../../../test/support/tree.ts';
import { temporaryFolder } from '../../../test/support/turnpike.ts';
import { connect } from './database.ts';
import { readPlainFile } from './files.ts';
import { indexPath } from './location.ts';
import { passagesOf } from './passages.ts';
import { queriesOf } from './queries.ts';
import { updateIndex } from './update.ts';

// Files share their modules, and one that is loaded already would keep the real import.
vi.hoisted(() => vi.resetModules());
vi.mock('./files.ts', { spy: true });

function indexed(files, root = writeTree(files), dataDir = temporaryFolder()) {
  const update = (onProgress?) => updateIndex(root, dataDir, onProgress);
  const report = update();
  const { read } = queriesOf(connect(indexPath(dataDir)));
  const textOf = (path) => read({ path, offset: 0, length: 8_000 })?.content;
  const kept = (paths = Object.keys(files)) => paths.filter((path) => textOf(path) !== undefined);
  return { root, dataDir, report, update, textOf, kept };
}

const empty = (paths) => Object.fromEntries(paths.map((path) => [path, '']));

it('keeps no word of a file that was removed', () => {
  const { root, dataDir, update } = indexed({ a: 'quokkazebra', b: 'other' });
  const isStored = () => readFileSync(indexPath(dataDir)).includes('quokkazebra');
  expect(isStored()).toBe(true);
  rmSync(join(root, 'a'));
  update();
  expect(isStored()).toBe(false);
});

describe('what is indexed', () => {
  it.each([
    [{ '.gitignore': '\ufeff*.log\r\n!keep.log\r\n' }, ['keep.log', 'a.ts', '...'], ['a.log', 'deep/b.log']],
    [{ '.gitignore': Buffer.from('\ufeffout\r\n', 'utf16le') }, ['in'], ['out']],
    [{ '.gitignore': '/top\nbuild/' }, ['a/top', 'a/build'], ['top', 'build/a', 'b/build/a']],
    [{ 'a/.gitignore': '/only\n*.tmp' }, ['only', 'x.tmp', 'a/b/only'], ['a/only', 'a/b/x.tmp']],
    [{ '.gitignore': '*.gen', 'a/.gitignore': '!*.gen' }, ['a/x.gen'], ['x.gen', 'b/x.gen']],
    [{ '.gitignore': 'out/\n*.o', '[a]/.gitignore': '!out/' }, ['[a]/out/x.c'], ['out/x.c', '[a]/out/x.o']],
    [{ '.gitignore': 'out/', 'out/.gitignore': '!x' }, [], ['out/x']],
    [{ '.gitignore': '*\n!*/\n!*.ts' }, ['a/b.ts'], ['a/b.js']],
    [{ '.git/info/exclude': 'mine\nours', '.gitignore': '!ours' }, ['ours'], ['mine', '.git/config']],
    [{ '.turnpikeignore': 'docs\n!yarn.lock\n!.env' }, ['yarn.lock'], ['docs/a', '.env', 'Cargo.lock']],
    [{}, ['app.js'], ['app.min.js', 'a/node_modules/b/index.js']],
    [{ 'a/.gitignore': Buffer.from([0]) }, ['b'], ['a/b']],
    [
      {},
      ['secrets.ts', 'src/secrets/vault.ts', 'credentials/index.ts', 'environment.ts', 'keyboard.ts'],
      ['.env', 'a/.ENV.local', 'prod.env', 'tls.key', 'id_rsa', '.aws/config', 'secrets.prod.yaml', 'secrets/db'],
    ],
  ])('under %j: %j, and not %j', (rules, wanted, unwanted) => {
    const paths = [...wanted, ...unwanted];
    expect(indexed({ ...rules, ...empty(paths) }).kept(paths)).toEqual(wanted);
  });

  it.each([
    [{ '.git/info/exclude': 'mine', '.gitignore': '*.log\n/a/b/out' }, ['in', 'c/out'], ['mine', 'x.log', 'out']],
    [{ '.git': 'gitdir: elsewhere', 'a/.turnpikeignore': '*.md', 'a/b/.gitignore': '!in.md' }, ['in.md'], ['out.md']],
    [{ '.git/HEAD': '', '.gitignore': 'a/\n*.log' }, ['in', 'c/in'], ['x.log']],
    [{ '.git/HEAD': '', '.gitignore': '*.log', 'a/.git/HEAD': '' }, ['x.log'], []],
    [{ '.gitignore': '*.log' }, ['x.log'], []],
  ])('of the subfolder a/b, under %j: %j, and not %j', (rules, wanted, unwanted) => {
    const files = empty([...wanted, ...unwanted]);
    expect(indexed(files, writeTree(files, join(writeTree(rules), 'a/b'))).kept()).toEqual(wanted);
  });

  it('is no secret of a subfolder, and nothing if the rules above it cannot be read', () => {
    const top = writeTree({ '.git/HEAD': '', 'secrets/db': 'hunter2', 'secrets/vault.ts': '' });
    const { kept, update } = indexed({}, join(top, 'secrets'));
    expect(kept(['db', 'vault.ts'])).toEqual(['vault.ts']);
    writeTree({ '.gitignore': Buffer.from([0]) }, top);
    expect(() => update()).toThrow(/in or above .* is no readable text file/);
  });

  it('has the quotes and the euro of Windows-1252', () => {
    expect(indexed({ a: Buffer.from([0x93, 0x80, 0x35, 0x94]) }).textOf('a')).toBe('“€5”');
  });

  it('is text in the encodings that editors save', () => {
    const utf16 = () => Buffer.from('\ufeffcafé', 'utf16le');
    const files = { a: '\ufeffcafé', b: utf16(), c: utf16().swap16(), d: Buffer.from('café', 'latin1') };
    expect(Object.keys(files).map(indexed(files).textOf)).toEqual(Array(4).fill('café'));
  });

  it('is no binary, huge file or private key, and nothing in the data directory', () => {
    const files = {
      big: 'x'.repeat(1024 * 1024 + 1),
      image: Buffer.from([0xff, 0xd8, 1, 2, 3, 4]),
      'key.json': JSON.stringify({ key: `-----BEGIN PRIVATE KEY-----\n${'Ab1/'.repeat(16)}\n` }),
      nul: 'text\0',
      'pem.ts': "text.startsWith('-----BEGIN PRIVATE KEY-----')",
      'state/notes': 'ours',
    };
    const root = writeTree(files);
    const { report, kept } = indexed(files, root, join(root, 'state'));
    expect(kept()).toEqual(['pem.ts']);
    expect(report.omissions.map(({ omitted }) => omitted)).toEqual([
      'too large',
      'binary',
      'secret',
      'binary',
      'secret',
    ]);
    expect(() => updateIndex(root, root)).toThrow(/is the data directory/);
  });

  it('is nothing behind a link, even one that appears during the run', () => {
    const outside = writeTree({ file: 'outside' });
    const { root, update, kept } = indexed({ a: '', 'swapped/file': 'inside' });
    symlinkSync(outside, join(root, 'folder'));
    symlinkSync(join(outside, 'file'), join(root, 'file'));
    symlinkSync(root, join(root, 'loop'));
    const report = update((done, total) => {
      if (!total || done !== 1) return;
      rmSync(join(root, 'swapped'), { recursive: true });
      symlinkSync(outside, join(root, 'swapped'));
    });
    expect(report.omissions.map(({ omitted }) => omitted)).toEqual(Array(4).fill('link'));
    expect(kept(['a', 'file', 'folder/file', 'loop/a', 'swapped/file'])).toEqual(['a']);
  });

  const value = 'Zx9Qw8Er7Ty6Ui5Op4As3Df2';
  it.each([
    ['a.ts', 'connect("sk_live_…")'],
    ['a.ts', 'const apiKey: string = "…";'],
    ['a.ts', 'const secret = process.env.SECRET ?? "…";'],
    ['a.ts', "headers: { authorization: 'Bearer …' }"],
    ['a.py', 'url = "postgres://shop:…@db/shop"'],
    ['a.php', "define('DB_PASSWORD', '…');"],
    ['a.php', "'client_secret' => '…',"],
    ['a.json', '{"accessToken": "…", "db": "Server=db;Password=…;"}'],
    ['a.xml', '<password>…</password>'],
    ['compose.yml', 'POSTGRES_PASSWORD: …'],
    ['Dockerfile', 'ENV DB_PASS=…'],
    ['a.toml', 'hostApiKey = "…"'],
  ])('is %s with the secret in %s covered', (path, text) => {
    const { textOf, dataDir } = indexed({ [path]: text.replaceAll('…', value) });
    expect(textOf(path)).toBe(text.replaceAll('…', '[secret]'));
    expect(readFileSync(indexPath(dataDir)).includes(value)).toBe(false);
  });

  it.each([
    ['compose.yml', 'POSTGRES_PASSWORD: …', 'Password'],
    ['db.yml', 'password: … # for the replica', 'swordfish'],
    ['db.yml', 'password: …', 'Swordfish'],
    ['db.yml', 'DB_PASSWORD: "…"', 'Sésame'],
    ['a.py', 'password = "…"', 'Sésame'],
    ['a.toml', 'passphrase = "…"', 'this is the horse I ride'],
    ['a.toml', 'password = "…"', 'Correct Horse Battery Staple'],
    ['a.ts', 'const password = "…";', 'swordfish'],
    ['a.ts', "login({ password: '…' })", 'Password1'],
    ['a.ts', "login({ password: '…' })", 'Password!'],
    ['README.md', 'Run DB_PASSWORD=… npm start in the shell', 'swordfish'],
    ['README.md', 'Run mysql --password=… to get in', 'swordfish'],
    ['README.md', 'Sign in with the password: … and change it', 'hunter2'],
    ['README.md', 'Sign in with the password: … and change it', 'xKqPzLmWvB'],
    ['README.md', 'The admin password: …', 'swordfish'],
    ['README.md', 'Reset your password: Open Settings, and paste the token: …', value],
    ['locales/en.yml', 'api_key: …', value],
  ])('is %s with the secret in %s covered, though it is %s', (path, text, secret) => {
    expect(indexed({ [path]: text.replace('…', secret) }).textOf(path)).toBe(text.replace('…', '[secret]'));
  });

  it.each([
    ['a.ts', 'const token = request.headers.authorization;\nif (token === "expired") send({ password: given });'],
    ['a.ts', "const fields = ['password', 'username'];\nconst labels = { password: 'Your password' };"],
    ['a.yml', 'password: $DB_PASSWORD\ntoken:\n  lifetime: 3600'],
    ['help.md', 'To reset your password: Open Settings\nForgot your password: click here.\nPassword: required'],
    ['help.txt', 'Password: Choose something long\nNew password: 8-64 characters\nAPI key: "Create a key"'],
    ['README', 'To get a token: [Open Settings](/settings)\nThe secret: keep going\nReset your password: Settings.'],
    ['help.md', 'Change your password: https://shop.example/account\nYour password: 設定を開きます'],
    ['config/locales/de.yml', 'password: Kennwort\nreset_password: "Neu setzen"\ntoken: abgelaufen'],
    ['ui.yml', 'password: Password\nforgot_password: "Forgot your password?"\napi_key: Paste the key here'],
    ['app.properties', 'login.password=Enter your password'],
    ['fr.json', '{"password": "Mot-de-passe"}'],
    ['a.tsx', "const labels = { password: 'Password', newPassword: 'Contraseña', token: 'required' };"],
    ['a.js', 'alert("Wrong password: "+attempts+" tries left"); t("password", "Password")'],
    ['a.sh', 'read -p "Enter your password: " answer # To reset the token: Run setup'],
  ])('is %s as it stands: %s', (path, text) => expect(indexed({ [path]: text }).textOf(path)).toBe(text));
});

describe('indexing again', () => {
  it('reads only what changed, and drops what is gone, ignored or now secret', () => {
    const files = { same: '1', touched: '2', edited: '3', gone: '4', ignored: '5', spoilt: '6', binary: '\0' };
    const { root, update, kept, textOf } = indexed(files);
    writeTree({ touched: '2', edited: '9', spoilt: '\0', '.gitignore': 'ignored' }, root);
    rmSync(join(root, 'gone'));
    vi.mocked(readPlainFile).mockClear();
    expect(update()).toMatchObject({ added: 1, changed: 1, unchanged: 2, removed: 3 });
    const read = vi.mocked(readPlainFile).mock.calls.map(([path]) => path.split('/').at(-1));
    expect(new Set(read)).toEqual(new Set(['.gitignore', 'edited', 'spoilt', 'touched']));
    expect([kept(), textOf('edited')]).toEqual([['same', 'touched', 'edited'], '9']);
  });

  it('corrects what earlier rules masked, in a file that has not changed', () => {
    const text = 'To reset your password: Open Settings';
    const { root, dataDir, update, textOf } = indexed({ 'help.md': text });
    const { size, mtimeNs, ctimeNs, ino } = lstatSync(join(root, 'help.md'), { bigint: true });
    const database = connect(indexPath(dataDir));
    database.prepare("update files set digest = 'old', stamp = ?").run(['0.1.0', size, mtimeNs, ctimeNs, ino].join());
    database.exec("update passages set text = 'To reset your password: [secret] Settings'");
    database.close();
    expect([update().changed, textOf('help.md')]).toEqual([1, text]);
  });

  it('shows the old index until it is done, and leaves that if it fails', () => {
    const { root, update, textOf } = indexed({ a: 'old' });
    writeTree({ a: 'new' }, root);
    const failAtTheEnd = (done, total) => {
      if (done === total) throw new Error(`readers see the ${textOf('a')} text`);
    };
    expect(() => update(failAtTheEnd)).toThrow(/readers see the old text/);
    expect(textOf('a')).toBe('old');
    expect(update().changed).toBe(1);
  });

  it('is refused while another run writes', () => {
    const { dataDir, update } = indexed({ a: '' });
    const other = connect(indexPath(dataDir));
    other.exec('begin immediate');
    expect(update).toThrow(/Another "turnpike index" is writing/);
    other.exec('rollback');
  });
});

it('splits any text into passages that add up to it, and that know their place', () => {
  const pieces = fc.tuple(fc.constantFrom('\n', '\r\n', ' ', 'x', '😀'), fc.nat(900));
  const property = fc.property(fc.array(pieces), (runs) => {
    const whole = runs.map(([piece, count]) => piece.repeat(count)).join('');
    let before = '';
    for (const { startLine, startByte, text } of passagesOf(whole)) {
      expect([startLine, startByte]).toEqual([before.split('\n').length, Buffer.byteLength(before)]);
      before += text;
    }
    expect(before).toBe(whole);
  });
  fc.assert(property, { seed: 1 });
});
