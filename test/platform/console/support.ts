import { pino } from 'pino';
import { Agent, fetch } from 'undici';
import { limitsSchema } from '../../../src/infra/limits.ts';
import { openStorage } from '../../../src/infra/store/open.ts';
import { checkStock, reorder, startPlatform } from '../../support/apps.ts';
import { databaseFor } from '../../support/database.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

const dispatcher = new Agent({ pipelining: 0 });

/** The console's routes as its page calls them, with the cookie that it was last given. */
export function browserAt(url, cookie = '') {
  async function send(method, path, body?, headers = {}) {
    const response = await fetch(`${url}/console${path}`, {
      method,
      dispatcher,
      body: JSON.stringify(body),
      headers: {
        cookie,
        'sec-fetch-site': 'same-origin',
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    cookie = response.headers.get('set-cookie')?.split(';')[0] ?? cookie;
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }
  const under = (role) => (method, path, body?, headers?) => send(method, `/${role}/api/v1${path}`, body, headers);
  return { send, cookie: () => cookie, operator: under('operator'), developer: under('developer') };
}

export async function startConsole(options = {}) {
  const platform = await startPlatform(options);
  const { url } = platform.turnpike;
  const linkFor = async (id, how?) => (await platform.client.developer(id).consoleLink(how)).url;

  async function signIn(body) {
    const browser = browserAt(url);
    const { status } = await browser.send('POST', '/session', body);
    if (status !== 200) throw new Error(`Signing in gave ${status}.`);
    return browser;
  }
  const asOperator = () => signIn({ host_key: HOST_KEY });
  const asDeveloper = async (id, how?) => signIn({ link: secretOf(await linkFor(id, how)) });

  /** A developer's draft with a server, installed for tests. */
  async function draftOf({ developer }, name = 'Stock') {
    const server = await startMcpServer({ tools: [checkStock, reorder] });
    const { body } = await developer('POST', '/apps', { name, development: { mcp_url: server.url } });
    const path = `/apps/${body.client_id}`;
    await developer('PUT', `${path}/test-installation`);
    return { ...body, path, server };
  }
  return { ...platform, url, linkFor, asOperator, asDeveloper, draftOf };
}

export const secretOf = (link) => link.split('/').at(-1);

/** Works on a running Turnpike's database, whichever kind that is. */
export async function withDatabase({ dataDir }, work) {
  const where = { dataDir, hostApiKey: HOST_KEY, limits: limitsSchema.parse({}), ...(await databaseFor(dataDir)) };
  const { store } = await openStorage(where, pino({ level: 'silent' }));
  return work(store.db).finally(() => store.close());
}
