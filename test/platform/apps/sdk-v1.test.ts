import { createRemoteJWKSet, jwtVerify } from 'jose';
import { describe, expect, it } from 'vitest';
import { checkStock, startPlatform } from '../../support/apps.ts';

describe('an app on the v1 SDK that verifies tokens with jose', () => {
  it('serves two tenants their own data, through a card and then through Always allow', async () => {
    const { turnpike, addApp } = await startPlatform();
    const keys = createRemoteJWKSet(new URL(`${turnpike.url}/api/v1/oauth/jwks`));
    const stock = { north: 3, south: 40 };
    async function run(_input, { token }) {
      const options = { algorithms: ['ES256'], issuer: turnpike.url, audience: app.client_id };
      const { payload } = await jwtVerify(token, keys, options);
      return payload.purpose === 'mcp' && { units: stock[payload.shop] };
    }
    const app = await addApp('Warehouse', { sdk: 'v1', tools: [{ ...checkStock, run }], tenants: ['north', 'south'] });

    for (const [tenant_id, units] of Object.entries(stock)) {
      const owner = await turnpike.visitor({ tenant_id, role: 'owner' });
      const [card] = (await owner.say('warehouse__check_stock {}')).cards;
      expect(card).toMatchObject({ reason: 'app_tool', source: { kind: 'app', name: 'Warehouse' } });
      expect((await owner.decide(card)).results[0].output).toEqual({ units });

      await owner.decide((await owner.say('warehouse__check_stock {}')).cards[0], 'always_allow');
      const staff = await turnpike.visitor({ tenant_id, visitor_id: 'staff' });
      expect(await staff.say('warehouse__check_stock {}')).toMatchObject({
        cards: [],
        results: [{ output: { units } }],
      });
    }
  });
});
