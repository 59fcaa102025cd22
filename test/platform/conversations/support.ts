import { createHostClient } from '../../../src/sdk/host/index.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { startModel } from '../../support/model.ts';
import { getOrder, obey, refundOrder } from '../../support/shop.ts';
import { HOST_KEY, startTurnpike } from '../../support/turnpike.ts';

export const PRICE = { input: 1000, output: 5000 };

const brokenTool = {
  ...getOrder,
  name: 'get_invoice',
  run() {
    throw new Error('The ledger is closed.');
  },
};

/** A priced model, a host with one tool that always fails, and the visitor "ada" of the tenant "north". */
export async function startDesk({ respond = obey, price = PRICE, tools = [], ...options } = {}) {
  const model = await startModel(respond);
  const server = await startMcpServer({ tools: [getOrder, refundOrder, brokenTool, ...tools] });
  const turnpike = await startTurnpike({ models: [{ ...model.setting, ...(price && { price }) }], ...options });
  const client = createHostClient({ url: turnpike.url, hostKey: HOST_KEY });
  async function visitorOf(tenant_id, visitor_id) {
    const visitor = await turnpike.visitor({ server, tenant_id, visitor_id });
    /** Rates the chat's last answer, unless `more` names another. */
    async function rate(rating, { chatId = 'chat', ...more } = {}) {
      const messageId = (await visitor.history(chatId))?.messages.at(-1).id;
      return visitor.request('POST', '/sveda/feedback', { chatId, messageId, rating, ...more });
    }
    return { ...visitor, rate };
  }
  const north = client.tenant('north');
  const ada = await visitorOf('north', 'ada');
  return { model, turnpike, client, north, visitorOf, ada, read: (chatId = 'chat') => north.chat('ada', chatId) };
}
