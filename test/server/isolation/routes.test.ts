import { expect, it } from 'vitest';
import { RULES } from './rules.ts';
import { PRIVATE, startWorld } from './world.ts';

const asGet = (route) => route.replace(/^HEAD/, 'GET');
const guarded = [...RULES].filter(([, rule]) => !rule.isPublic);

it('keeps every route to the credentials and the objects that its rule names', { timeout: 180_000 }, async () => {
  const { routes, credentials: real, send, model } = await startWorld();
  const credentials = { nobody: '', ...real };
  expect([...new Set(routes.map(asGet))].sort(), 'routes and their rules').toEqual([...RULES.keys()].sort());

  const faults = [];
  async function check(route, who, request, isRight, maySee = false) {
    const { statusCode: status, body } = await send(route, credentials[who], request);
    if (!isRight(status)) faults.push(`${route} answers ${status} to ${who}: ${body.slice(0, 150)}`);
    if (!maySee && body.includes(PRIVATE)) faults.push(`${route} shows private data to ${who}`);
  }
  async function holdings() {
    const views = ['GET /api/v1/tenants/:tenant/visitors/:visitor_id/export', 'GET /api/v1/apps/:client_id'];
    views.push('GET /api/v1/tenants/:tenant/installations');
    return Promise.all(views.map(async (route) => (await send(route, credentials['host key'])).body));
  }
  const before = await holdings();
  expect(before.map((text) => text.includes(PRIVATE))).toEqual([true, true, false]);
  const modelRequests = model.requests.length;

  // The door.
  for (const route of routes) {
    const { isPublic, admits, refusal = 401, ...request } = RULES.get(asGet(route));
    if (isPublic) await check(route, 'nobody', request, (status) => status !== 401 && status < 500);
    for (const who of isPublic ? [] : Object.keys(credentials).filter((name) => !admits.includes(name))) {
      await check(route, who, request, (status) => status === refusal);
    }
  }

  // Owners read real objects. A write of theirs has a broken body, which is read only behind the door.
  for (const [route, { admits, owners = admits, query, body }] of guarded) {
    for (const who of owners.filter((name) => admits.includes(name))) {
      if (route.startsWith('GET')) await check(route, who, { query }, (status) => status < 300, true);
      else if (typeof body === 'function') await check(route, who, { body }, (status) => status <= 400);
      else await check(route, who, { body: '{' }, (status) => status === 400);
    }
  }

  // Strangers get in, and find nothing.
  for (const [route, { admits, owners = admits, hidden, body }] of guarded) {
    const expected = hidden ?? (route.includes(':') ? 404 : undefined);
    for (const who of admits.filter((name) => !owners.includes(name))) {
      await check(route, who, { body }, (status) => (expected ? status === expected : status < 300));
    }
    // The host may name any tenant, but not reach one's objects through another's path.
    if (/:tenant\/.*:(id|client_id)/.test(route)) {
      await check(route, admits[0], { body, ids: { tenant: 'south' } }, (status) => status === expected);
    }
  }

  expect(faults).toEqual([]);
  expect(await holdings()).toEqual(before);
  expect(model.requests.length).toBeGreaterThan(modelRequests);
  expect(JSON.stringify(model.requests.slice(modelRequests))).not.toContain(PRIVATE);
});
