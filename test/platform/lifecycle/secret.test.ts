import { describe, expect, it } from 'vitest';
import { Keyring } from '../../../src/platform/identity/keyring.ts';
import { play, populate, signIn } from '../../data/populate.ts';
import { SECRET as OLD, startStage } from '../../data/stage.ts';
import { dump, withDatabase } from '../../data/tables.ts';
import { expectAppCredentials } from '../../data/usable.ts';

const NEW = 'the-next-secret-0123456789abcdef-0123';

describe('a rotation of the secret', () => {
  it('loses no credential, and replicas at neighbouring steps serve each other', async () => {
    const stage = await startStage();
    const { turnpike: a, second: b, facts } = await populate(stage);
    const { app, ada } = facts;
    await a.restart({ secret: OLD, otherSecret: NEW });
    await b.restart({ secret: NEW, otherSecret: OLD });

    const who = { tenant_id: 'north', visitor_id: 'ada', role: 'owner' };
    const renewed = await b.visitor(who);
    for (const visitor of [a.withToken(renewed.token), b.withToken(ada.token)]) {
      expect((await visitor.say('get_order {"order":1}')).results).toMatchObject([{ status: 'ok' }]);
    }
    expect((await play(b, app)).text).toBe('Hello.');
    const approveAt = await signIn(a, app, who, b);
    const code = await approveAt(a);
    expect([code, await approveAt(b)]).toEqual([expect.stringMatching(/^ac_/), code]);

    await a.restart({ secret: NEW, otherSecret: OLD });
    await expect(b.restart({ secret: NEW })).rejects.toThrow(/TURNPIKE_SECRET: .*reseal/);
    expect(await a.client.deployment.reseal()).toEqual({ resealed: 5 });
    expect(await a.client.deployment.reseal()).toEqual({ resealed: 0 });
    await a.restart({ secret: NEW });

    expect((await a.withToken(ada.token).say('Hi')).status).toBe(401);
    const visitor = a.withToken(renewed.token);
    expect((await visitor.say('get_order {"order":1}')).results).toMatchObject([{ status: 'ok' }]);
    await expectAppCredentials(stage, a, facts, visitor);

    // A sealed column that the rotation does not know of would still open with the old secret, for an owner in its row.
    const old = new Keyring(OLD);
    const stale = Object.values(await dump(a.dataDir))
      .flat()
      .filter((row) => {
        const texts = Object.values(row).filter((value) => typeof value === 'string');
        const owners = [...texts, JSON.stringify([row.tenant_id, row.visitor_id ?? row.id])];
        return texts.some((text) => owners.some((owner) => old.open(text, owner) !== undefined));
      });
    expect(stale).toEqual([]);
  }, 90_000);
});

describe('the start', () => {
  it("is stopped if only an app's webhook secret needs the old secret", async () => {
    const turnpike = await (await startStage()).start();
    await turnpike.client.apps.create({ name: 'Stock' });
    await turnpike.restart({ secret: NEW, otherSecret: OLD });
    await turnpike.host('POST', '/api/v1/keys/rotate', { compromised: true });
    await expect(turnpike.restart({ secret: NEW })).rejects.toThrow('TURNPIKE_SECRET: this is not the secret');
  });

  it('is stopped by data in a newer format', async () => {
    const turnpike = await (await startStage()).start();
    const version = (await dump(turnpike.dataDir)).schema_version.length + 1;
    await withDatabase(turnpike.dataDir, (db) => db.insertInto('schema_version').values({ version }).execute());
    await expect(turnpike.restart()).rejects.toThrow(new RegExp(`has format ${version}, .* Run a newer Turnpike`));
  });
});
