import { describe, expect, it, vi } from 'vitest';
import { stringify } from 'yaml';
import { startModel } from '../../support/model.ts';
import {
  API_TOKEN,
  documentOf,
  fileWith,
  jsonBody,
  startRestApi,
  startWithApi,
  TICKETS,
} from '../../support/rest-api.ts';
import { obey } from '../../support/shop.ts';
import { startTurnpike } from '../../support/turnpike.ts';

async function offerOf({ visitor, model }) {
  await visitor.say('Hello', { chatId: `offer-${model.requests.length}` });
  return model.requests.at(-1);
}

describe('a document', () => {
  it('in Swagger 2.0 has its base path, bodies, forms and lists', async () => {
    const list = (name, collectionFormat) => ({ name, in: 'query', type: 'array', items: {}, collectionFormat });
    const { api, call } = await startWithApi({
      swagger: '2.0',
      host: 'elsewhere.invalid',
      basePath: '/api/v1',
      definitions: { Pet: { required: ['name'], properties: { name: { type: 'string', 'x-nullable': true } } } },
      paths: {
        '/pets': {
          get: { operationId: 'list', parameters: [list('a'), list('b', 'multi'), list('c', 'pipes')] },
          post: {
            operationId: 'add',
            parameters: [{ name: 'pet', in: 'body', schema: { $ref: '#/definitions/Pet' } }],
          },
          put: {
            operationId: 'rename',
            parameters: [{ name: 'name', in: 'formData', type: 'string', required: true }],
          },
          patch: { operationId: 'attach', parameters: [{ name: 'notes', in: 'formData', type: 'file' }] },
        },
      },
    });
    await call('list', { a: [1, 2], b: [1, 2], c: [1, 2] });
    await call('add', { body: { name: null } });
    await call('rename', { body: { name: 'Rex II' } });
    await call('attach', { body: { notes: 'Good dog' } });
    expect(api.requests).toMatchObject([
      { url: '/api/v1/pets?a=1,2&b=1&b=2&c=1%7C2' },
      { body: '{"name":null}' },
      { body: 'name=Rex%20II' },
      { body: expect.stringMatching(/filename="notes.txt".*Good dog/s) },
    ]);
  });

  it.each([
    [{ swagger: '2.0' }, { requestBody: jsonBody({ type: 'object' }) }],
    [{ openapi: '3.0.0' }, { parameters: [{ name: 'pet', in: 'body', schema: { type: 'object' } }] }],
  ])("that says %o may declare a body in the other version's way", async (version, post) => {
    const { api, call } = await startWithApi({ ...version, paths: { '/pets': { post } } });
    await call('post_pets', { body: { name: 'Rex' } });
    expect(api.requests).toMatchObject([{ body: '{"name":"Rex"}' }]);
  });

  it.each([
    ['YAML with CRLF', stringify(TICKETS).replaceAll('\n', '\r\n')],
    [
      'YAML with anchors and a bare version',
      'swagger: 2.0\nx-base: &base {operationId: listTickets}\npaths: {/t: {get: {<<: *base}, put: {operationId: editTicket}}}',
    ],
    ['JSON with a byte-order mark', `\ufeff${JSON.stringify(TICKETS)}`],
    ['UTF-16, as PowerShell saves it', Buffer.from(`\ufeff${JSON.stringify(TICKETS)}`, 'utf16le')],
  ])('is read as %s', async (_, text) => {
    expect((await offerOf(await startWithApi(text))).tools).toEqual(['editTicket', 'listTickets']);
  });

  it('gives every operation a name of its own, and drops one that cannot be used, alone', async () => {
    const stage = await startWithApi(
      documentOf({
        '/a/{id}': { get: {}, put: { operationId: 'save' } },
        '/b': { put: { operationId: 'save' }, post: { operationId: 'long'.repeat(200) } },
        '/dangling': { post: { requestBody: jsonBody({ $ref: '#/components/schemas/Gone' }) } },
        '/external': { $ref: 'other.yaml' },
        '/cookie': { get: { parameters: [{ name: 'cart', in: 'cookie', required: true }] } },
        '/express/:id': { get: {} },
        '/flask/<int:id>': { get: {} },
        '/jobs/{id}:cancel': { post: {} },
        '/upload': { post: { servers: [{ url: 'https://uploads.invalid' }] } },
      }),
    );
    const { tools } = await offerOf(stage);
    expect(tools).toEqual([
      'get_a_by_id',
      'long'.repeat(16),
      'post_jobs_by_id_cancel',
      'save_put_a_by_id',
      'save_put_b',
    ]);
    const dropped = stage.turnpike.logs.filter(({ msg }) => msg === 'an operation was dropped');
    expect(Object.fromEntries(dropped.map(({ tool, detail }) => [tool, detail]))).toEqual({
      post_dangling: expect.stringContaining('leads nowhere'),
      '/external': expect.stringContaining('another file'),
      get_cookie: expect.stringContaining('cookie "cart"'),
      get_express_id: expect.stringContaining('Write "{id}"'),
      get_flask_int_id: expect.stringContaining('Write "{id}"'),
      post_upload: expect.stringContaining('server of its own'),
    });
  });

  it('may have cyclic and huge schemas, and loses markup and what the server sets', async () => {
    const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
    const wide = (next) => ({ properties: Object.fromEntries([...'abcdefgh'].map((name) => [name, next])) });
    const schemas = {
      ...Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`L${at}`, wide(at < 19 ? ref(`L${at + 1}`) : {})])),
      Node: {
        required: ['id', 'name'],
        properties: {
          id: { type: 'integer', readOnly: true },
          name: { type: 'string', description: '<p>See [the guide](https://docs.invalid/names).</p>', example: 'x' },
          children: { type: 'array', items: ref('Node') },
        },
      },
    };
    const post = (name) => ({ post: { operationId: name, requestBody: jsonBody(ref(name)) } });
    const stage = await startWithApi(documentOf({ '/n': post('Node'), '/l': post('L0') }, { components: { schemas } }));
    const offer = await offerOf(stage);
    const { required, properties } = offer.schemas.Node.properties.body;
    expect([required, Object.keys(properties)]).toEqual([['name'], ['name', 'children']]);
    expect(properties.name).toEqual({ type: 'string', description: 'See the guide.' });
    expect(JSON.stringify(offer.schemas.L0).length).toBeLessThan(32_000);

    const body = { name: 'root', children: [{ name: 'branch', children: [{ name: 'leaf' }] }] };
    await stage.call('Node', { body });
    expect(JSON.parse(stage.api.requests[0].body)).toEqual(body);
  });

  it('is narrowed by tags, paths and ids, and a pattern that matches nothing is logged', async () => {
    const paths = Object.fromEntries(
      ['/a', '/b', '/c', '/admin', '/admin/x'].map((path) => [
        path,
        { get: { tags: [path === '/c' ? 'Other' : 'Main'] } },
      ]),
    );
    const api = { include: ['main'], exclude: ['/admin/*', 'get_b', '/amdin'] };
    const stage = await startWithApi(documentOf(paths), { api });
    expect((await offerOf(stage)).tools).toEqual(['get_a']);
    expect(stage.turnpike.logs.flatMap(({ pattern }) => pattern ?? [])).toEqual(['/amdin']);
  });

  it('waits behind search if it is large, and the model is told its tags', async () => {
    const many = Array.from({ length: 60 }, (_, at) => [`/things/${at}`, { get: { tags: ['things'] } }]);
    const document = documentOf({ ...Object.fromEntries(many), ...TICKETS.paths });
    const stage = await startWithApi(document, { api: { alwaysLoaded: ['listTickets'] } });
    const { tools, instructions } = await offerOf(stage);
    expect(tools).toEqual(['search_agent_tools', 'listTickets']);
    expect(instructions).toContain('things, tickets');
    const { output } = await stage.call('search_agent_tools', { query: 'edit', domains: ['tickets'] });
    expect(output.data.activated_tools[0]).toBe('editTicket');
  });

  it('is searched by the verbs that people say, and for "my" things by the reads that need no argument', async () => {
    const many = Array.from({ length: 60 }, (_, at) => [`/things/${at}`, { get: {} }]);
    const paths = {
      '/tickets': { get: { operationId: 'searchTickets', summary: 'Search the tickets that the user can see' } },
      '/tickets/{id}': TICKETS.paths['/tickets/{id}'],
      '/tickets/{id}/notes': { get: { operationId: 'listTicketNotes', summary: "List a ticket's notes" } },
    };
    const { call } = await startWithApi(documentOf({ ...Object.fromEntries(many), ...paths }));
    const first = async (query) => (await call('search_agent_tools', { query })).output.data.activated_tools[0];
    expect(await first('list my tickets')).toBe('searchTickets');
    expect(await first('close my ticket')).toBe('editTicket');
    expect(await first('update ticket')).toBe('editTicket');
  });

  it('keeps its rules and its names to the last of its operations, however many there are', async () => {
    const many = Array.from({ length: 60 }, (_, at) => [`/a/${at}`, { get: {} }]);
    const stage = await startWithApi(documentOf({ ...Object.fromEntries(many), '/z': { get: {} }, ...TICKETS.paths }), {
      rules: [{ source: 'host', tool: 'get_z', action: 'hide' }],
    });
    const { output } = await stage.call('search_agent_tools', { query: 'get_z' });
    expect(output.data.activated_tools).not.toContain('get_z');
    expect((await stage.call('get_z')).output.outcome).toBe('not_run');
    await stage.visitor.say('listTickets {}', {
      clientTools: [{ name: 'listTickets', description: 'From the page.' }],
    });
    expect(stage.api.requests.map(({ url }) => url)).toEqual(['/tickets']);
  });

  it.each([
    ['<!doctype html><title>Swagger UI</title>', 'is a web page'],
    ['{"openapi": "3.0.0", "paths": {', 'is neither JSON nor YAML'],
    ['{"info": {}}', 'says neither "openapi: 3.x" nor "swagger: 2.0"'],
    ['{"openapi": "3.1.0", "paths": {}}', 'leaves no operation to offer'],
  ])('stops the start if its file holds %s', async (text, problem) => {
    await expect(startWithApi(text)).rejects.toThrow(`apis: the document of Helpdesk ${problem}`);
  });

  it('at a URL may come late, is refreshed, and the last good one serves meanwhile', async () => {
    let reply = { status: 503 };
    const host = await startRestApi(() => reply);
    const stage = await startWithApi('', {
      api: { spec: `${host.url}/openapi.json` },
      limits: { host: { cacheMs: 1 } },
    });
    expect((await stage.visitor.say('Hello')).notices).toMatchObject([{ code: 'source_unavailable' }]);
    reply = { body: TICKETS };
    expect((await offerOf(stage)).tools).toEqual(['editTicket', 'listTickets']);

    const eventually = (check) => vi.waitFor(async () => check(await offerOf(stage)), 20_000);
    reply = { body: 'Down for maintenance' };
    await eventually(() => expect(stage.turnpike.logs).toContainEqual(expect.objectContaining({ keptLastGood: true })));
    expect((await offerOf(stage)).tools).toEqual(['editTicket', 'listTickets']);
    reply = { body: documentOf({ '/plans': { get: {} } }) };
    await eventually(({ tools }) => expect(tools).toEqual(['get_plans']));
    expect(JSON.stringify(host.requests)).not.toContain(API_TOKEN);
  });

  it("of a second API gives tools with that API's prefix", async () => {
    const [model, first, second] = await Promise.all([startModel(obey), startRestApi(), startRestApi()]);
    const apis = [
      { name: 'Helpdesk', spec: fileWith(TICKETS), baseUrl: first.url },
      { name: 'Old desk', spec: fileWith(TICKETS), baseUrl: `${second.url}/v2/` },
    ];
    const turnpike = await startTurnpike({ models: [model.setting], apis });
    await (await turnpike.visitor({ host_api_token: API_TOKEN })).say('listTickets {}\nold_desk__listTickets {}');
    expect([...first.requests, ...second.requests].map(({ url }) => url)).toEqual(['/tickets', '/v2/tickets']);
  });
});
