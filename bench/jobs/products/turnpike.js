import { randomUUID } from 'node:crypto';
import { OWNER } from '../../lib/deployment.js';
import { upload } from '../../lib/upload.js';
import { startMcpServer } from '../../mocks/mcp.js';
import { workbookOf } from '../../mocks/workbook.js';
import { start } from '../../targets/turnpike.js';
import { CONTEXT_TOKENS } from '../bill.js';
import { FINDS, INSTRUCTIONS } from './common.js';

export const label = 'Turnpike';

export const dialectFor = ({ provider }) => ({
  search: (query) => ({
    name: provider === 'openai' ? 'tool_search' : 'search_agent_tools',
    input: { query, limit: FINDS },
  }),
  script: (code) => ({ name: 'run_script', input: { code } }),
  scriptSees: (_name, listed) => listed !== undefined,
  ref: (name) => `tools.${name}`,
  fileRows: (name) => `loadRows('${name}')`,
  valueOf: (result) => result.result ?? result,
});

/** The real command and real MCP servers, with every safeguard on. Cards that arrive together are one click. */
export async function open({ tools, carrierTools }, { settings }, model, keep) {
  const shop = await keep(startMcpServer(tools));
  const carrier = carrierTools && (await keep(startMcpServer(carrierTools)));
  const turnpike = await start(
    { model, shop },
    { TURNPIKE_MODELS: '' },
    {
      models: [{ id: `${model.provider}/${model.name}`, contextTokens: CONTEXT_TOKENS }],
      instructions: INSTRUCTIONS,
      servers: carrier ? [{ name: 'Carrier', url: carrier.url, shared: true }] : [],
      ...settings,
    },
  );
  const token = await turnpike.mint(OWNER);
  const chatId = randomUUID();
  async function attach({ name, rows }) {
    return {
      type: 'file',
      name,
      id: await upload(turnpike, token, await workbookOf([Object.keys(rows[0]), ...rows.map(Object.values)]), name),
    };
  }
  return {
    stop: turnpike.stop,
    async send({ prompt, file }) {
      let body = {
        messages: [
          {
            id: randomUUID(),
            role: 'user',
            parts: [{ type: 'text', text: prompt }, ...(file ? [await attach(file)] : [])],
          },
        ],
      };
      for (let approvals = 0; ; approvals++) {
        const events = [];
        await turnpike.stream(token, { chatId, ...body }, (event) => events.push(event));
        const cards = events.filter(({ type, choices }) => type === 'tool.call' && choices);
        const text = events.flatMap(({ type, delta }) => (type === 'text.delta' ? delta : [])).join('');
        if (cards.length === 0) return { text, approvals };
        body = { toolDecisions: cards.map(({ toolCallId }) => ({ toolCallId, decision: 'approve' })) };
      }
    },
  };
}
