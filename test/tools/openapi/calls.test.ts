import { describe, expect, it } from 'vitest';
import { dialTcp } from '../../../src/infra/egress/dial.ts';
import { API_TOKEN, documentOf, inPath, jsonBody, startWithApi, TICKETS } from '../../support/rest-api.ts';

const CLOSE = { id: 7, body: { state: 'closed' } };
const get = (operationId, parameters = [], more = {}) => ({ get: { operationId, parameters, ...more } });
const post = (operationId, mediaType, media) => ({
  post: { operationId, requestBody: { content: { [mediaType]: media } } },
});

describe('an operation', () => {
  it("reads unasked and writes after a card, with the visitor's own token", async () => {
    const { api, call } = await startWithApi(TICKETS);
    expect(await call('listTickets')).toMatchObject({ card: undefined, output: { status: 200, body: { ok: true } } });
    const { card } = await call('editTicket', CLOSE);
    expect(card).toMatchObject({ toolName: 'editTicket', input: CLOSE });

    const authorization = `Bearer ${API_TOKEN}`;
    expect(api.requests).toMatchObject([
      { method: 'GET', url: '/tickets', headers: { authorization } },
      { method: 'PATCH', url: '/tickets/7', body: '{"state":"closed"}', headers: { authorization } },
    ]);
    expect(api.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([undefined, card.toolCallId]);
  });

  it('sends the token in the header that auth names, beside the fixed headers', async () => {
    const header = (name) => ({ name, in: 'header', required: true, schema: { type: 'string' } });
    const document = documentOf({ '/me': get('me', [header('X-Shop-Key'), header('X-Version'), header('X-Locale')]) });
    const { api, model, call } = await startWithApi(document, {
      api: { auth: 'X-Shop-Key', headers: { 'X-Version': '3' } },
    });
    await call('me', { 'X-Locale': 'de' });
    expect(Object.keys(model.requests[0].schemas.me.properties)).toEqual(['X-Locale']);
    expect(api.requests[0].headers).toMatchObject({ 'x-shop-key': API_TOKEN, 'x-version': '3', 'x-locale': 'de' });
    expect(api.requests[0].headers.authorization).toBeUndefined();
  });

  it('sends forms, multipart and text, and keeps every digit of a long id', async () => {
    const object = (properties) => ({ schema: { type: 'object', properties } });
    const document = documentOf({
      '/form': post('form', 'application/x-www-form-urlencoded', {
        ...object({ name: {}, tags: {}, items: {}, expand: {} }),
        encoding: { expand: { style: 'deepObject', explode: true } },
      }),
      '/upload': post(
        'upload',
        'multipart/form-data',
        object({ file: { type: 'string', format: 'binary' }, meta: {} }),
      ),
      '/text': post('text', 'text/markdown', { schema: { type: 'string' } }),
      '/json': { post: { operationId: 'json', requestBody: jsonBody(object({ id: { type: 'integer' } }).schema) } },
    });
    const { api, call } = await startWithApi(document, { answer: () => ({ body: '{"id":9007199254740993}' }) });
    await call('form', { body: { name: 'a&b', tags: ['x', 'y'], items: [{ price: 1 }], expand: ['customer'] } });
    await call('upload', { body: { file: { filename: 'notes.csv', content: 'é,1' }, meta: { by: 'Ann' } } });
    await call('text', { body: '# Hi' });
    const { output } = await call('json', { body: { id: '9007199254740993' } });

    const [form, upload, text, json] = api.requests;
    expect(form.body).toBe('name=a%26b&tags=x&tags=y&items%5B0%5D%5Bprice%5D=1&expand%5B0%5D=customer');
    const parts = await new Response(upload.body, { headers: upload.headers }).formData();
    expect([parts.get('file').name, await parts.get('file').text()]).toEqual(['notes.csv', 'é,1']);
    expect(parts.get('meta')).toBe('{"by":"Ann"}');
    expect(text).toMatchObject({ body: '# Hi', headers: { 'content-type': 'text/markdown' } });
    expect([json.body, output.body]).toEqual(['{"id":9007199254740993}', { id: '9007199254740993' }]);
  });

  it('finds files and ids through shared schemas', async () => {
    const id = { $ref: '#/components/schemas/Id' };
    const file = { anyOf: [{ type: 'string', format: 'binary' }, { type: 'null' }] };
    const schema = { allOf: [{ properties: { id, file } }, { required: ['id'] }] };
    const path = {
      ...post('attach', 'multipart/form-data', { schema }),
      parameters: [{ ...inPath('id'), schema: id }],
    };
    const components = { schemas: { Id: { type: 'integer', readOnly: true } } };
    const { api, call } = await startWithApi(documentOf({ '/notes/{id}': path }, { components }));
    await call('attach', { id: 7, body: { file: { filename: 'a.txt', content: 'Hi' } } });
    expect(api.requests).toMatchObject([{ url: '/notes/7', body: expect.stringContaining('filename="a.txt"') }]);
  });

  it('gives a script the whole of each page, with its paging hints and no cookie or token', async () => {
    const code = `const ids = [];
      for (let page = 1; page; ) {
        const { headers, body } = await tools.listTickets({ page });
        ids.push(body.id, body.filler.length, body.echo, ...Object.keys(headers));
        page = headers.link && page + 1;
      }
      return ids;`;
    const document = documentOf({ '/tickets': get('listTickets', [{ name: 'page', in: 'query', schema: {} }]) });
    const answer = ({ url, headers }) => ({
      headers: { 'set-cookie': 'next=1', ...(url.endsWith('1') && { link: '</tickets?page=2>; rel="next"' }) },
      body: { id: url.at(-1), filler: 'x'.repeat(20_000), echo: headers.authorization },
    });
    const { visitor, model } = await startWithApi(document, { answer, scripts: true });
    await visitor.say(`run_script ${JSON.stringify({ code })}`);
    const page = (id) => [id, 20_000, 'Bearer [hidden]'];
    expect(model.requests.at(-1).results[0]).toContain(JSON.stringify([...page('1'), 'link', ...page('2')]));
  });
});

describe('the outcome of a write', () => {
  it('is failed only if the reply shows that nothing happened, and the request is sent once', async () => {
    const replies = [
      ['ok', { status: 204 }],
      ['ok', { status: 201, body: 'Created' }],
      ['ok', { body: 'x'.repeat(2_000) }],
      ['failed', { status: 422, body: { message: 'The state is wrong.' } }],
      ['failed', { status: 307, headers: { location: '/elsewhere' } }],
      ['unknown', { status: 303, headers: { location: '/elsewhere' } }],
      ['unknown', { status: 502 }],
      ['unknown', { status: 408 }],
      ['unknown', { body: '<!DOCTYPE html><title>Sign in</title>' }],
      ['unknown', (response) => void response.destroy()],
    ];
    const answer = ({ url }, response) => {
      const [, reply] = replies[url.split('/').at(-1)];
      return typeof reply === 'function' ? reply(response) : reply;
    };
    const { api, call, turnpike } = await startWithApi(TICKETS, { answer, limits: { host: { callBytes: 1_000 } } });
    const outputs = [];
    for (const id of replies.keys()) outputs.push((await call('editTicket', { ...CLOSE, id })).output);

    const outcomeOf = ({ success, outcome = 'failed' }) => (success === false ? outcome : 'ok');
    expect(outputs.map(outcomeOf)).toEqual(replies.map(([outcome]) => outcome));
    expect(outputs[3].error).toBe('Helpdesk answered HTTP 422: {"message":"The state is wrong."}');
    expect(api.requests).toHaveLength(replies.length);

    const { data } = (await turnpike.host('GET', '/api/v1/tenants/default/audit')).body;
    const causes = data.map(({ cause }) => cause).reverse();
    expect(causes.map(Boolean)).toEqual(replies.map(([outcome]) => outcome !== 'ok'));
    expect(causes[3]).toBe('answered HTTP 422');
  });

  it('is unknown after a timeout, and failed if no connection was made', async () => {
    let refusedPort;
    const refused = Object.assign(new Error('Refused'), { code: 'ECONNREFUSED' });
    const network = {
      dial: (addresses, port) => (port === refusedPort ? Promise.reject(refused) : dialTcp(addresses, port)),
    };
    const { api, call } = await startWithApi(TICKETS, {
      answer: () => {},
      network,
      limits: { host: { callTimeoutMs: 1_500 } },
    });
    refusedPort = Number(new URL(api.url).port);
    const { output } = await call('editTicket', CLOSE);
    expect(output).toEqual({ success: false, error: 'Helpdesk could not be reached (ECONNREFUSED).' });
    refusedPort = undefined;
    expect((await call('editTicket', CLOSE)).output.outcome).toBe('unknown');
  });
});

describe('the model', () => {
  const document = documentOf(
    {
      '/users/{name}': { ...get('getUser', [inPath('name')]), delete: { operationId: 'deleteUser' } },
      '/users/export': get('exportUsers'),
      '/users/{name}/keys': get('listKeys'),
      '/search': get('search', [
        { name: 'filter', in: 'query', schema: { type: 'object' } },
        ...['sudo', 'access_token'].map((name) => ({ name, in: 'query' })),
        ...['Authorization', 'Host', 'X-HTTP-Method-Override', 'X-Note'].map((name) => ({ name, in: 'header' })),
      ]),
    },
    { components: { securitySchemes: { sudo: { type: 'apiKey', in: 'query', name: 'sudo' } } } },
  );
  const start = () => startWithApi(document, { api: { exclude: ['exportUsers', '*/keys'] } });

  it("cannot leave a path's template, and no card asks about such a call", async () => {
    const { api, call } = await start();
    for (const name of ['..', '../admin', 'a/./b', '%2e%2e/x', 'a\\..\\b', '', '/', 'Export', 'ann/keys']) {
      expect((await call('getUser', { name })).output.error, name).toContain('Invalid arguments');
    }
    expect(await call('deleteUser', { name: '..' })).toMatchObject({ card: undefined, output: { outcome: 'not_run' } });
    expect(api.requests).toEqual([]);

    await call('getUser', { name: 'a/b?c#d é..' });
    expect(api.requests[0].url).toBe('/users/a%2Fb%3Fc%23d%20%C3%A9..');
  });

  it('cannot set a credential or a second header', async () => {
    const { api, model, call } = await start();
    for (const input of [{ sudo: 'root' }, { filter: { sudo: 'root' } }, { 'X-Note': 'a\r\nCookie: b' }]) {
      expect((await call('search', input)).output.error).toContain('Invalid arguments');
    }
    expect(Object.keys(model.requests[0].schemas.search.properties)).toEqual(['filter', 'X-Note']);
    expect(api.requests).toEqual([]);
  });
});

describe("the host's marks", () => {
  it('decide what asks', async () => {
    const document = documentOf({
      '/search': { post: { operationId: 'search', 'x-turnpike-read-only': true } },
      '/query': { post: { operationId: 'query' } },
      '/logout': get('logout', [], { 'x-turnpike-read-only': false }),
      '/reset': get('reset'),
    });
    const { call } = await startWithApi(document, { api: { readOnly: ['POST /query', 'reset'], writes: ['/Reset/'] } });
    const asks = [];
    for (const name of ['search', 'query', 'logout', 'reset']) asks.push(Boolean((await call(name)).card));
    expect(asks).toEqual([false, false, true, true]);
  });

  it('give a card its sentence', async () => {
    const patch = {
      ...TICKETS.paths['/tickets/{id}'].patch,
      'x-turnpike-preview': 'Mark ticket {id} as {body.state}.',
    };
    const { call } = await startWithApi(documentOf({ '/tickets/{id}': { patch } }));
    expect((await call('editTicket', CLOSE)).card.summary).toMatch(/^Mark ticket 7 as .?closed.?\.$/);
  });

  it('let Always allow hold after a trusted result, and not after an unmarked one', async () => {
    const plans = get('listPlans', [], { 'x-turnpike-results': 'trusted' });
    const { visitor } = await startWithApi(documentOf({ ...TICKETS.paths, '/plans': plans }));
    const edit = `editTicket ${JSON.stringify(CLOSE)}`;
    await visitor.decide((await visitor.say(edit)).cards[0], 'always_allow');
    async function cardsAfter(chatId) {
      await visitor.say(`${chatId} {}`, { chatId });
      return (await visitor.say(edit, { chatId })).cards;
    }
    expect(await cardsAfter('listPlans')).toEqual([]);
    expect(JSON.stringify(await cardsAfter('listTickets'))).toContain('untrusted_text');
  });
});
