import { describe, expect, it } from 'vitest';
import { startShop } from '../../support/shop.ts';

const KB = 1024;
const tools = Array.from({ length: 6 }, (_, index) => ({ name: `tool_${index}`, description: 'a'.repeat(6 * KB) }));
const post = (body) => (visitor) => visitor.request('POST', '/sveda/message', { prompt: 'Hi', ...body });

/** A body that states no length. */
function trickle({ token }, url) {
  const body = new Blob([JSON.stringify({ reason: 'spam', excerpt: 'a'.repeat(20 * KB) })]).stream();
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return fetch(`${url}/sveda/content-reports`, { method: 'POST', headers, body, duplex: 'half' });
}

describe('a flood', () => {
  const twiceAndThrice = { visitor: 45 * KB, tenant: 70 * KB };
  it.each([
    ['requests', { visitorRequestsPerMinute: 2, tenantRequestsPerMinute: 3 }, post({})],
    ['large bodies', { bodyBytesPerMinute: twiceAndThrice }, post({ unused: 'a'.repeat(22 * KB) })],
    ['bodies of unstated length', { bodyBytesPerMinute: { visitor: 41 * KB, tenant: 65 * KB } }, trickle],
    ['tool definitions', { toolBytesPerMinute: twiceAndThrice }, post({ clientTools: tools })],
  ])(
    'of %s is stopped at its visitor, then at its tenant, and costs other tenants nothing',
    async (_what, limits, send) => {
      const { turnpike, visitor } = await startShop({ limits });
      const colleague = await turnpike.visitor({ visitor_id: 'colleague' });
      const stranger = await turnpike.visitor({ tenant_id: 'other' });

      const outcomes = [];
      for (const sender of [visitor, visitor, visitor, visitor, colleague, colleague, stranger]) {
        const { status } = await send(sender, turnpike.url);
        outcomes.push(status < 300 ? 'served' : status);
      }
      expect(outcomes).toEqual(['served', 'served', 429, 429, 'served', 429, 'served']);
    },
  );
});
