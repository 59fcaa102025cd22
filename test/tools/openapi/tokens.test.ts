import { describe, expect, it } from 'vitest';
import { stopClock } from '../../support/apps.ts';
import { API_TOKEN, startRestApi, startWithApi, TICKETS } from '../../support/rest-api.ts';

const READ = 'listTickets {}';
const tokensSeenBy = ({ requests }) => requests.map(({ headers }) => headers.authorization.replace('Bearer ', ''));

describe('the token for an API', () => {
  it("is each visitor's own, and a visitor without one is offered nothing", async () => {
    const { turnpike, visitor, model, api } = await startWithApi(TICKETS);
    const ann = await turnpike.visitor({ visitor_id: 'ann', host_api_token: 'token-of-ann' });
    await ann.say(READ);
    await visitor.say(READ);
    expect(Buffer.from(ann.token.slice('sveda_embed_'.length), 'base64url').toString()).not.toContain('token-of-ann');

    await turnpike.host('POST', '/api/v1/tenants/default/visitors/visitor/revoke');
    for (const who of [{ tenant_id: 'other', visitor_id: 'ann' }, { visitor_id: 'visitor' }]) {
      await (await turnpike.visitor(who)).say(READ, { chatId: 'later' });
      expect(model.requests.at(-1).tools).toEqual([]);
    }
    expect(tokensSeenBy(api)).toEqual(['token-of-ann', API_TOKEN]);
  });

  it('is kept by a mint without one, but no longer than the mint that brought it', async () => {
    const { turnpike, api } = await startWithApi(TICKETS);
    const advance = stopClock();
    advance(40 * 60_000);
    const later = await turnpike.visitor();
    await later.say(READ);
    advance(30 * 60_000);
    expect((await later.say(READ)).notices).toMatchObject([{ code: 'source_unauthorized' }]);
    expect(tokensSeenBy(api)).toEqual([API_TOKEN]);
  });

  it('comes from the authority callback where nobody is at the screen', async () => {
    const authority = await startRestApi(() => ({ body: { active: true, host_api_token: 'fresh-token' } }));
    const { turnpike, api, model } = await startWithApi(TICKETS, { hostAuthorityUrl: authority.url });
    await turnpike.host('POST', '/api/v1/tenants/default/workflow-steps', { visitor_id: 'visitor', prompt: READ });
    expect(tokensSeenBy(api)).toEqual(['fresh-token']);
    expect(model.requests[0].tools).toEqual(['listTickets']);
  });

  it('outlives a rotation of the secret', async () => {
    const [old, next] = ['o', 'n'].map((letter) => letter.repeat(32));
    const { turnpike, api } = await startWithApi(TICKETS, { secret: old });
    await turnpike.restart({ secret: next, otherSecret: old });
    await turnpike.host('POST', '/api/v1/secret/reseal');
    await turnpike.restart({ secret: next });
    await (await turnpike.visitor()).say(READ);
    expect(tokensSeenBy(api)).toEqual([API_TOKEN]);
  });
});
