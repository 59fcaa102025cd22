import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { sample, upload } from '../files/support.ts';
import { apiAt } from '../support/api.ts';
import { startModel } from '../support/model.ts';
import { obey } from '../support/shop.ts';
import { CHECKOUT, fetchNode, filesIn, installProject, MANIFEST, makeGitUrl, packTarball, run } from './install.ts';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'turnpike-package-')));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const COMMAND = 'node_modules/.bin/turnpike';
const TSC = join(CHECKOUT, 'node_modules/typescript/bin/tsc');

describe.each([
  ['the tarball', packTarball],
  ['a git URL', makeGitUrl],
])('%s', (_name, makeSource) => {
  let source;
  beforeAll(async () => {
    source = await makeSource(folder);
  });

  describe.each(['20.19.0', '24'])('on Node %s', (version) => {
    let node;
    let project;
    beforeAll(async () => {
      node = await fetchNode(folder, version);
      project = await installProject(folder, source, node);
    });

    /** Starts a program of the project, and gives the address that it prints. */
    async function start(args, env = {}) {
      const child = spawn(node, args, { cwd: project, env, stdio: ['ignore', 'pipe', 'inherit'] });
      const exited = once(child, 'exit');
      onTestFinished(async () => void (child.kill('SIGKILL') && (await exited)));
      for await (const line of createInterface(child.stdout)) {
        const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
        if (url) return url;
      }
      throw new Error(`${args.join(' ')} ended without an address.`);
    }

    async function visitorAt(url, sessionUrl) {
      const { token } = await (await fetch(sessionUrl, { method: 'POST' })).json();
      return apiAt(url, '').withToken(token);
    }

    it('runs the demo, with its pages, its scripts and the PDF reader', async () => {
      expect(await run(project, node, ['--version'])).toContain(`v${version}`);
      expect(await run(project, join(project, COMMAND), ['--version'], node)).toBe(MANIFEST.version);
      const url = await start([COMMAND, 'demo', '--port', '0']);
      const visitor = await visitorAt(url, `${url}/api/token`);
      expect((await visitor.say('Where is order 1042?')).text).toContain('Corner Bakery');

      const { items } = await upload({ url }, visitor, [['invoice.pdf', sample('invoice.pdf')]]);
      expect(items).toMatchObject([{ ok: true, text: expect.stringMatching(/invoice/i) }]);

      for (const page of [`${url}/`, `${url}/console`]) {
        const scripts = [...(await (await fetch(page)).text()).matchAll(/<script[^>]* src="(.*?)"/g)];
        expect(scripts, page).not.toEqual([]);
        for (const [, path] of scripts) {
          const { status, headers } = await fetch(new URL(path, page), { method: 'HEAD' });
          expect([status, headers.get('content-type')], path).toEqual([200, expect.stringContaining('javascript')]);
        }
      }
    });

    it('runs an approved write inside the Express example', async () => {
      const model = await startModel(obey);
      const url = `${await start(['server.mjs'], { ...model.env, PORT: '0' })}/assistant`;
      const visitor = await visitorAt(url, `${url}/session`);
      const { cards } = await visitor.say('refund_order {"id":1042}');
      expect((await visitor.decide(cards[0])).text).toBe('Done.');
      expect(model.requests.at(-1).results[0]).toContain('"status":"refunded"');
    });

    it('imports and requires each entry point for Node', async () => {
      const script = `for (const name of ['turnpike', 'turnpike/host', 'turnpike/app', 'turnpike/client'])
        console.log(Object.keys(require(name)).length > 0)`;
      expect(await run(project, node, ['--input-type=commonjs', '--eval', script])).toBe('true\ntrue\ntrue\ntrue');
    });

    it('holds what was built from the source, and no more', () => {
      const asWritten =
        /^(package\.json|[A-Z]+\.md|LICENSE|(demo\/(public|evals)|deploy|docs|examples|node_modules)\/.*)$/;
      const bundled = /^dist\/(web|command)\/[\w.-]+\.(js|md)$/;
      const sourceOf = (path) => /^dist\/(?!.*\.test\.)(.*)/.exec(path)?.[1].replace(/\.(js|d\.ts)$/, '.ts') ?? 'none';
      const isNeeded = (path) =>
        asWritten.test(path) || bundled.test(path) || existsSync(join(CHECKOUT, sourceOf(path)));
      expect(filesIn(join(project, 'node_modules/turnpike')).filter((path) => !isNeeded(path))).toEqual([]);
    });

    it('holds the manual and the files for deploying, in under 250 MB with all that it needs', () => {
      const modules = join(project, 'node_modules');
      const files = filesIn(modules);
      const wanted = ['docs/hosts.md', 'deploy/compose.yaml', 'deploy/turnpike.yaml', 'CHANGELOG.md'];
      expect(wanted.filter((path) => !files.includes(`turnpike/${path}`))).toEqual([]);
      expect(files.reduce((bytes, path) => bytes + statSync(join(modules, path)).size, 0)).toBeLessThan(250e6);
    });

    // These depend on neither the source nor the version of Node.
    describe.runIf(makeSource === packTarball && version === '24')('in a build', () => {
      it('gives every entry point its types, with libraries checked too', async () => {
        const flags = '--noEmit --strict --listFiles --module nodenext --lib es2023,dom --types node'.split(' ');
        const loaded = await run(project, node, [TSC, 'server.ts', 'browser.ts', ...flags]);
        for (const entry of Object.values(MANIFEST.exports).filter((path) => path !== './package.json')) {
          expect(loaded).toContain(join('node_modules/turnpike', entry.types ?? entry.replace(/js$/, 'd.ts')));
        }
      });

      it("type-checks a browser project without Node's types or the server's", async () => {
        const loaded = await run(project, node, [TSC, '--project', 'tsconfig.browser.json', '--listFiles']);
        const forBrowsers =
          /\/(browser\.ts$|typescript\/lib\/|zod\/|dist\/(web\/|src\/(sdk\/client\/|protocol\/|util\/)))/;
        expect(loaded).toContain('dist/src/protocol/events.d.ts');
        expect(loaded.split('\n').filter((path) => !forBrowsers.test(path))).toEqual([]);
      });

      it('brings no server code into a browser bundle', async () => {
        const [{ output }] = await build({
          root: project,
          configFile: false,
          logLevel: 'error',
          build: { write: false, lib: { entry: 'browser.ts', formats: ['es'] } },
        });
        const forBrowsers =
          /\/(browser\.ts$|eventsource-parser\/|dist\/(web\/|src\/(sdk\/client\/|protocol\/|util\/)))/;
        const modules = output[0].moduleIds.filter((id) => !id.startsWith('\0'));
        expect(modules).toContainEqual(expect.stringContaining('turnpike-chat.js'));
        expect(modules.filter((id) => !forBrowsers.test(id))).toEqual([]);
      });
    });
  });
});
