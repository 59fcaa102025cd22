import { expect, it } from 'vitest';
import { stopClock } from '../../support/apps.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { browserAt, secretOf, startConsole, withDatabase } from './support.ts';

const statusOf = async (browser) => (await browser.send('GET', '/session')).status;
const redeem = async (url, link) => (await browserAt(url).send('POST', '/session', { link: secretOf(link) })).status;

it('exchanges the host key for a cookie that scripts and other sites cannot use', async () => {
  const { url } = await startConsole();
  const browser = browserAt(url);
  expect((await browser.operator('GET', '/apps')).status).toBe(401);
  expect((await browser.send('POST', '/session', { host_key: 'wrong' })).status).toBe(401);
  const { headers, body } = await browser.send('POST', '/session', { host_key: ` ${HOST_KEY}\n` });
  expect(body.role).toBe('operator');
  expect(headers.get('set-cookie')).toMatch(/^turnpike_console=[\w-]+; Max-Age=43200; HttpOnly; SameSite=Strict$/);
  expect((await browser.operator('GET', '/apps')).status).toBe(200);

  const overTls = await browser.send('POST', '/session', { host_key: HOST_KEY }, { origin: 'https://chat.example' });
  expect(overTls.headers.get('set-cookie')).toMatch(/; Secure$/);
});

it('limits wrong attempts, and still lets the host key and a link in', async () => {
  const { url, linkFor } = await startConsole({ limits: { console: { signInsPerMinute: 2 } } });
  const statuses = [];
  for (const host_key of ['a', 'b', 'c', HOST_KEY]) {
    statuses.push((await browserAt(url).send('POST', '/session', { host_key })).status);
  }
  expect(statuses).toEqual([401, 401, 429, 200]);
  expect(await redeem(url, await linkFor('ada'))).toBe(200);
});

it('lets one of several tries at a link in, and takes neither link nor session for the other', async () => {
  const { url, linkFor, asOperator } = await startConsole();
  const link = await linkFor('ada');
  expect(await statusOf(browserAt(url, `turnpike_console=${secretOf(link)}`))).toBe(401);
  expect(await redeem(url, (await asOperator()).cookie().split('=')[1])).toBe(401);
  const statuses = await Promise.all([1, 2, 3].map(() => redeem(url, link)));
  expect(statuses.sort()).toEqual([200, 401, 401]);
});

it('ends links after ten minutes and sessions after twelve hours', async () => {
  const { url, linkFor, asDeveloper } = await startConsole();
  const advance = stopClock();
  const [link, browser] = [await linkFor('ada'), await asDeveloper('ada')];
  advance(10 * 60_000);
  expect([await redeem(url, link), await statusOf(browser)]).toEqual([401, 200]);
  advance(12 * 3_600_000 - 10 * 60_000);
  expect(await statusOf(browser)).toBe(401);
});

it('revokes one session, one developer, or everyone', async () => {
  const { url, client, turnpike, linkFor, asDeveloper, asOperator } = await startConsole();
  const browsers = [await asDeveloper('ada'), await asDeveloper('ada'), await asDeveloper('bo'), await asOperator()];
  const copies = browsers.map((browser) => browserAt(url, browser.cookie()));
  const statuses = () => Promise.all(copies.map(statusOf));
  const link = await linkFor('ada');

  await browsers[0].send('DELETE', '/session');
  expect(await statuses()).toEqual([401, 200, 200, 200]);
  await client.developer('ada').signOut();
  expect([...(await statuses()), await redeem(url, link)]).toEqual([401, 401, 200, 200, 401]);
  await turnpike.host('DELETE', '/api/v1/console-sessions');
  expect(await statuses()).toEqual([401, 401, 401, 401]);
});

it('keeps sessions over a restart, as hashes, until the host key changes', async () => {
  const { turnpike, linkFor, asOperator } = await startConsole();
  const [browser, link] = [await asOperator(), await linkFor('ada')];
  await turnpike.restart();
  expect(await statusOf(browser)).toBe(200);
  const rows = await withDatabase(turnpike, (db) => db.selectFrom('console_passes').selectAll().execute());
  const kept = JSON.stringify([rows, turnpike.logs]);
  expect(rows).toHaveLength(2);
  expect([browser.cookie().split('=')[1], secretOf(link)].filter((secret) => kept.includes(secret))).toEqual([]);
  await turnpike.restart({ hostApiKey: `${HOST_KEY}-new` });
  expect(await statusOf(browser)).toBe(401);
});

it('logs who changed what, and no secret', async () => {
  const { turnpike, asDeveloper } = await startConsole();
  const { developer } = await asDeveloper('ada');
  const { client_id } = (await developer('POST', '/apps', { name: 'Stock' })).body;
  const { client_secret } = (await developer('POST', `/apps/${client_id}/secret`)).body;
  await expect
    .poll(() => turnpike.logs.at(-1))
    .toMatchObject({ developer: 'ada', route: expect.stringMatching(/secret$/), params: { client_id } });
  expect(JSON.stringify(turnpike.logs)).not.toContain(client_secret);
});

it.each([
  { 'sec-fetch-site': 'cross-site' },
  { 'sec-fetch-site': 'same-site' },
  { 'sec-fetch-site': '', origin: 'http://elsewhere.example' },
  { 'sec-fetch-site': '', origin: 'null' },
])('refuses a request with %o, even with a good cookie and open CORS', async (headers) => {
  const browser = await (await startConsole({ corsOrigins: ['*'] })).asOperator();
  expect((await browser.operator('POST', '/keys/rotate', {}, headers)).status).toBe(403);
  expect((await browser.send('DELETE', '/session', undefined, headers)).status).toBe(403);
  expect((await browser.operator('GET', '/keys')).body.data).toHaveLength(1);
});
