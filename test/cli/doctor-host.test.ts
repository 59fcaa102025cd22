import { describe, expect, it } from 'vitest';
import { runCommand } from '../support/command.ts';
import { startMcpServer } from '../support/mcp.ts';
import { documentOf, fileWith, jsonBody, startRestApi, TICKETS } from '../support/rest-api.ts';
import { getOrder, refundOrder } from '../support/shop.ts';
import { temporaryFolder } from '../support/turnpike.ts';

describe('turnpike doctor, given a document', () => {
  it('shows what the model gets, what asks, what is unmarked and what was dropped', async () => {
    const folder = temporaryFolder();
    const paths = {
      ...TICKETS.paths,
      '/plans': { get: { operationId: 'listPlans', 'x-turnpike-results': 'trusted' } },
      '/logout': { get: { operationId: 'logout' } },
      '/broken': { post: { operationId: 'broken', requestBody: jsonBody({ $ref: '#/gone' }) } },
    };
    fileWith(documentOf(paths), 'openapi.json', folder);
    const { code, stdout } = await runCommand(folder, ['doctor', 'openapi.json']);
    expect(stdout).toContain('editTicket(id, body)  write, asks, unmarked results');
    expect(stdout).toContain('listPlans()  read-only, trusted results');
    expect(stdout).toContain('Read-only, but named like a write: logout.');
    expect(stdout).toContain('Unmarked results: editTicket, listTickets, logout.');
    expect(stdout).toContain('broken: Dropped. The reference "#/gone" leads nowhere.');
    expect(code).toBe(1);

    const api = { name: 'Desk', spec: './openapi.json', baseUrl: 'http://127.0.0.1:1', exclude: ['broken', '/gone'] };
    const rules = [{ source: 'host', tool: 'edit*', action: 'run', results: 'trusted' }];
    fileWith({ apis: [{ ...api, writes: ['logout'] }], rules }, 'turnpike.yaml', folder);
    const configured = await runCommand(folder, ['doctor', 'openapi.json', '--json']);
    const { tools, checks } = JSON.parse(configured.stdout);
    expect(tools.filter(({ asks }) => asks)).toMatchObject([{ name: 'logout' }]);
    expect(checks.map(({ code }) => code)).toEqual(['size', 'asks', 'unmarked', 'idle_pattern']);
    expect(configured.code).toBe(0);
  });

  it('reads it from a URL, makes the one call that is asked for, and says what is wrong with a page', async () => {
    const pages = { '/openapi.json': TICKETS, '/docs': '<!doctype html>' };
    const api = await startRestApi(({ url }) => ({ body: pages[url] ?? [{ id: 7 }] }));
    const call = ['--call', 'listTickets', '--base-url', api.url, '--token', 'token-of-ann'];
    const { stdout } = await runCommand(temporaryFolder(), ['doctor', `${api.url}/openapi.json`, ...call]);
    expect(stdout).toContain('"body":[{"id":7}]');
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, 'Bearer token-of-ann']);

    const page = await runCommand(temporaryFolder(), ['doctor', '--openapi', `${api.url}/docs`]);
    expect(page).toMatchObject({ code: 1, stdout: expect.stringContaining('The document is a web page.') });
  });
});

it("turnpike doctor --host checks the product's own MCP server, with a user's token", async () => {
  const trusted = { ...getOrder, _meta: { 'turnpike/results': 'trusted' } };
  const server = await startMcpServer({ tools: [trusted, refundOrder] });
  const env = { TURNPIKE_MCP_TOKEN: 'token-of-ann' };
  const { code, stdout } = await runCommand(temporaryFolder(), ['doctor', '--host', server.url], { env });
  expect(stdout).toContain('get_order(order, amount?)  read-only, trusted results');
  expect(stdout).toContain('refund_order(order, amount?)  write, asks, unmarked results');
  expect([...new Set(server.requests.map(({ token }) => token))]).toEqual(['token-of-ann']);
  expect([code, server.calls]).toEqual([0, []]);
});
