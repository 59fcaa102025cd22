import { expect, it } from 'vitest';
import { REFUND } from '../support/front-ends.ts';
import { startShop } from '../support/shop.ts';

it("gives a card's reason where version 7 of the AI SDK reads it", async () => {
  const { turnpike, visitor } = await startShop();
  const response = await fetch(`${turnpike.url}/chat/ai-sdk`, {
    method: 'POST',
    headers: { authorization: `Bearer ${visitor.token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ id: 'chat', messages: [{ role: 'user', parts: [{ type: 'text', text: REFUND }] }] }),
  });
  const { reason } = JSON.parse(/^data: (.*"tool-approval-request".*)$/m.exec(await response.text())[1]);
  const { approval } = (await visitor.request('GET', '/chat/ai-sdk/chat')).body.messages[1].parts[1];
  expect([reason, approval.requestReason]).toEqual(
    Array(2).fill(expect.stringContaining(approval.descriptor.explanation)),
  );
});
