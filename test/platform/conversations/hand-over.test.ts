import { expect, it } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../../src/index.ts';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { samplesAt } from '../../support/manual.ts';
import { startShop } from '../../support/shop.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

it("hands a chat to a person with the manual's tool", async () => {
  const [sample] = samplesAt('docs/conversations.md: Handing a chat to a person');
  const tickets = [];
  const given = {
    z,
    defineTool,
    helpdesk: { open: (ticket) => ({ number: tickets.push(ticket) }) },
    turnpike: { tenant: (id) => createHostClient({ url: turnpike.url, hostKey: HOST_KEY }).tenant(id) },
  };
  const define = new Function(...Object.keys(given), `${sample.replace(/^import .*/gm, '')}; return handOver;`);
  const { turnpike, visitor } = await startShop({ tools: [define(...Object.values(given))] });
  await visitor.say('My parcel is lost.');
  const request = 'hand_over {"summary":"A lost parcel"}';
  const { cards } = await visitor.say(request);
  expect(tickets).toEqual([]);

  expect((await visitor.decide(cards[0])).results).toMatchObject([{ output: { ticket: 1 } }]);
  expect(tickets).toMatchObject([
    { summary: 'A lost parcel', transcript: `Customer: My parcel is lost.\nAssistant: Hello.\nCustomer: ${request}` },
  ]);
});
