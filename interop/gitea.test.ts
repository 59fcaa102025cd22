import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { inspect, partsOf } from '../test/browser/page.ts';
import { describeInBrowser, openPage } from '../test/support/browser.ts';
import { runCommand } from '../test/support/command.ts';
import { citesAll } from '../test/support/knowledge.ts';
import { startModel } from '../test/support/model.ts';
import { fileWith, startRestApi } from '../test/support/rest-api.ts';
import { HOST_KEY, spawnTurnpike, temporaryFolder } from '../test/support/turnpike.ts';
import { startGitea } from './support/gitea.ts';
import { GITEA } from './support/paths.ts';

const ARTICLES = {
  'labels.md':
    '# Labels\n\nLabels sort issues.\n\n## Create a label\n\nOpen Issues, then Labels, and choose New Label.\n',
  'keys.md': '# SSH keys\n\nPaste your public key under Settings.\n',
};

/** Pages are short, so that this has to follow Gitea's `Link` header. */
const CLOSE_STALE = `const issues = [];
  for (let page = 1; page; ) {
    const { headers, body } = await tools.issueSearchIssues({ created: true, limit: 2, page });
    issues.push(...body);
    page = headers.link?.includes('rel="next"') && page + 1;
  }
  await Promise.all(issues.filter(({ title }) => title.startsWith('Stale')).map(({ number, repository }) =>
    tools.issueEditIssue({ owner: repository.owner, repo: repository.name, index: number, body: { state: 'closed' } })));`;

/** It calls only a tool that search has offered it, and answers only from results. */
function respond(request) {
  const { lastUserText, results, tools } = request;
  const calling = (name, input) => ({ calls: [{ name, input }] });
  const findAndCall = (query, name, input, answer) => {
    if (results.length === 0) return calling('search_agent_tools', { query });
    if (!tools.includes(name)) return `Search did not find ${name}.`;
    return results.length === 1 ? calling(name, input) : answer(results[1]);
  };
  if (lastUserText.startsWith('List')) {
    const titlesIn = (result) => [...result.matchAll(/"title":"(.*?)"/g)].map(([, title]) => title).sort();
    const answer = (result) => `Yours: ${titlesIn(result).join(', ')}.`;
    return findAndCall('list my issues', 'issueSearchIssues', { created: true }, answer);
  }
  if (lastUserText.startsWith('Read')) {
    const input = { owner: lastUserText.split(/\s/)[1], repo: 'notes', index: 1 };
    return findAndCall('get an issue', 'issueGetIssue', input, (result) => /answered HTTP \d+/.exec(result)?.[0]);
  }
  if (lastUserText.startsWith('Close')) return results[0] ? 'Closed.' : calling('run_script', { code: CLOSE_STALE });
  return citesAll(request);
}

const titlesOf = (name) => [`Keep ${name}`, ...[1, 2, 3, 4].map((number) => `Stale ${name} ${number}`)];

describeInBrowser('Gitea, with its own Swagger document and a folder of articles', () => {
  it('gives each user an assistant that lists and closes their issues, and cites the help', async ({ skip }) => {
    skip(!existsSync(GITEA), 'It needs micromamba on the PATH, to install Gitea.');
    const [gitea, model] = await Promise.all([startGitea(), startModel(respond)]);
    const users = {};
    for (const name of ['ann', 'bob']) {
      users[name] = await gitea.addUser(name);
      await users[name].request('POST', '/user/repos', { name: 'notes', private: true });
      for (const title of titlesOf(name)) await users[name].request('POST', `/repos/${name}/notes/issues`, { title });
    }
    const openTitles = async (name) =>
      (await users[name].request('GET', `/repos/${name}/notes/issues`)).map(({ title }) => title).sort();

    // The host's only code: its page, and the mint. The cookie stands for its sign-in.
    const site = await startRestApi(async ({ url, headers }) => {
      if (url !== '/assistant/session') return { headers: { 'content-type': 'text/html' }, body: page };
      const name = headers.cookie.split('=')[1];
      return turnpike
        .host('POST', '/sveda/embed/token', { visitor_id: name, host_api_token: users[name].token })
        .then(({ body }) => ({ body }));
    });

    const folder = temporaryFolder();
    mkdirSync(join(folder, 'help'));
    for (const [name, text] of Object.entries(ARTICLES)) fileWith(text, name, join(folder, 'help'));
    const init = await runCommand(folder, [
      ...['init', '--model', model.setting.id, '--spec', `${gitea.url}/swagger.v1.json`, '--origin', site.url],
      ...['--help-folder', 'help', '--help-url', 'https://help.example'],
    ]);
    expect(init.stdout).toContain('Dropped: 0.');
    const { TURNPIKE_MODELS, ...modelEnv } = model.env;
    const turnpike = await spawnTurnpike(modelEnv, folder);
    const sync = /turnpike (knowledge sync .*)/.exec(init.stdout)[1].split(' ');
    const env = { TURNPIKE_PORT: turnpike.port, TURNPIKE_HOST_API_KEY: HOST_KEY };
    expect(await runCommand(folder, sync, { env })).toMatchObject({ code: 0 });
    const tags = /<script.*<\/turnpike-chat>/s.exec(init.stdout)[0].replace('http://127.0.0.1:8787', turnpike.url);
    const page = `<!doctype html><html lang="en"><title>Gitea</title><main><h1>Gitea</h1>${tags}</main>`;

    for (const [name, other] of [
      ['ann', 'bob'],
      ['bob', 'ann'],
    ]) {
      const browser = await openPage({ viewport: { width: 900, height: 800 } });
      await browser.context.addCookies([{ name: 'user', value: name, url: site.url }]);
      await browser.page.goto(site.url);
      await browser.page.locator('turnpike-chat').getByRole('button').click();
      const { say, shows, cards, button, log } = partsOf(browser.page);
      const answered = (text) => shows(text).then(() => button('Answer again').waitFor());

      await say('List my issues');
      await answered(`Yours: ${titlesOf(name).join(', ')}.`);
      await say(`Read ${other} 1`);
      await answered('answered HTTP 404');

      await say('Close the stale ones');
      await button('Approve 4').waitFor();
      expect([await cards.count(), await openTitles(name)]).toEqual([1, titlesOf(name)]);
      await inspect(browser.page, 'gitea-card');
      await button('Approve 4').click();
      await answered('Closed.');
      expect(await openTitles(name)).toEqual([`Keep ${name}`]);

      await say('How do I create a label?');
      await log.locator('a[href="https://help.example/labels#create-a-label"]').first().waitFor();
      expect(browser.problems).toEqual([]);
    }

    const file = {
      owner: 'ann',
      repo: 'notes',
      index: 1,
      body: { attachment: { filename: 'log.txt', content: 'Hi' } },
    };
    const upload = ['--call', 'issueCreateIssueAttachment', '--args', JSON.stringify(file), '--token', users.ann.token];
    await runCommand(folder, ['doctor', `${gitea.url}/swagger.v1.json`, ...upload]);
    const assets = await users.ann.request('GET', '/repos/ann/notes/issues/1/assets');
    expect(assets).toMatchObject([{ name: 'log.txt', size: 2 }]);
  }, 240_000);
});
