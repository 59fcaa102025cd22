import { randomUUID } from 'node:crypto';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer as McpServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serve } from './mcp.ts';

export const DELIVERY = {
  message: 'How should the parcel be sent?',
  requestedSchema: {
    type: 'object',
    properties: {
      email: { type: 'string', format: 'email', title: 'Email', description: 'For the tracking link.' },
      boxes: { type: 'integer', title: 'Boxes', minimum: 1, maximum: 5, default: 1 },
      speed: {
        type: 'string',
        title: 'Speed',
        oneOf: [
          { const: 'std', title: 'Standard' },
          { const: 'exp', title: 'Express' },
        ],
      },
      extras: { type: 'array', title: 'Extras', items: { type: 'string', enum: ['wrap', 'card'] } },
      insured: { type: 'boolean', title: 'Insured', default: true },
    },
    required: ['email'],
  },
};

export const SIGN_IN = { mode: 'url', message: 'Connect your account.', url: 'https://courier.example/connect?s=1' };

const INFO = { name: 'courier', version: '1.0.0' };
const TOOLS = { quote: { annotations: { readOnlyHint: true } }, ship: { title: 'Ship the parcel' } };

/**
 * A server on the official SDK whose read `quote` and write `ship` put each of `questions`, and only then do their
 * work, which is to add the answers to `finished`. `v2` asks with `input_required`, `v1` on the reply to the call, and
 * `v1-untied` on the session's stream, as `elicitInput` does by default. `timeout` is how long a v1 server waits.
 */
export async function startAskingServer(sdk = 'v2', questions = [DELIVERY], { timeout = undefined } = {}) {
  const finished = [];
  function finish(answers) {
    finished.push(answers);
    return { content: [{ type: 'text', text: answers.map(({ action }) => action).join() }] };
  }

  function inRounds({ mcpReq: { requestState, inputResponses } }) {
    const answers = requestState() ? [...JSON.parse(requestState()), inputResponses.next] : [];
    const params = questions[answers.length];
    if (!params) return finish(answers);
    const inputRequests = { next: { method: 'elicitation/create', params } };
    return inputRequired({ inputRequests, requestState: JSON.stringify(answers) });
  }
  function createModern() {
    const server = new McpServer(INFO);
    for (const [name, config] of Object.entries(TOOLS)) server.registerTool(name, config, inRounds);
    return server;
  }
  const modern = toNodeHandler(createMcpHandler(createModern));

  const sessions = new Map();
  async function openSession() {
    const server = new McpServerV1(INFO);
    for (const [name, config] of Object.entries(TOOLS)) {
      server.registerTool(name, config, async ({ requestId }) => {
        const options = { timeout, relatedRequestId: sdk === 'v1' ? requestId : undefined };
        const answers = [];
        for (const question of questions) {
          const params = question.url ? { ...question, elicitationId: randomUUID() } : question;
          answers.push(await server.server.elicitInput(params, options));
        }
        return finish(answers);
      });
    }
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await server.connect(transport);
    return transport;
  }

  const server = await serve(async ({ message, req, res }) => {
    if (sdk === 'v2') return modern(req, res, message);
    const transport = sessions.get(req.headers['mcp-session-id']) ?? (await openSession());
    await transport.handleRequest(req, res, message);
  });
  return { ...server, finished, createModern };
}
