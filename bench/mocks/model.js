import { setTimeout as sleep } from 'node:timers/promises';
import { EVENT_STREAM, frame, listen } from '../lib/http.js';
import { trackingCode } from './mcp.js';
import { isMockTool } from './tools.js';

export const DELTAS = 200;
const WORDS = 'Your order left the warehouse on Monday, and the carrier’s "express" van should bring it by Friday.\n';
const FILLER = Array.from({ length: DELTAS - 1 }, (_, index) => ` ${WORDS.split(' ').at(index % 17)}`);
const FILLER_TEXT = FILLER.join('');

const opening = (code, offered) => `${code}/${offered}`;
export const questionAbout = (tool, id) => `Use ${tool} to find out where number ${id} is.`;
/** It begins with what the tool returned, and with how many of the mocks' tools the model was offered. */
export const answerTo = ({ owner, id, offered }) => opening(trackingCode(owner, id), offered) + FILLER_TEXT;

const ENVELOPE = {
  id: 'chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG',
  object: 'chat.completion.chunk',
  created: 1_800_000_000,
  model: 'bench',
  system_fingerprint: 'fp_44709d6fcb',
};
const chunk = (delta, reason = null) =>
  frame({ ...ENVELOPE, choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });
const ending = (reason) => [
  chunk({}, reason),
  frame({ ...ENVELOPE, choices: [], usage: { prompt_tokens: 4000, completion_tokens: 200, total_tokens: 4200 } }),
  'data: [DONE]\n\n',
];
const FILLER_CHUNKS = FILLER.map((content) => Buffer.from(chunk({ content })));

function callStep({ messages, tools }) {
  const [, wanted, id] = /Use (\w+) to find out where number (\d+)/.exec(JSON.stringify(messages));
  const { name } = tools.find((tool) => tool.function.name.endsWith(wanted)).function;
  const call = { index: 0, id: `call_${id}`, type: 'function', function: { name, arguments: '' } };
  return [
    chunk({ role: 'assistant', tool_calls: [call] }),
    chunk({ tool_calls: [{ index: 0, function: { arguments: JSON.stringify({ id }) } }] }),
    ...ending('tool_calls'),
  ];
}

function answerStep({ messages, tools }) {
  const code = /tracking\W+(\w+)/.exec(messages.at(-1).content)?.[1];
  const offered = tools.filter((tool) => isMockTool(tool.function)).length;
  return [chunk({ role: 'assistant', content: opening(code, offered) }), ...FILLER_CHUNKS, ...ending('stop')];
}

/**
 * A model on the Chat Completions wire. It calls the tool that the question names, then answers in 200 deltas,
 * each an event and an HTTP chunk of its own. They are `paceMs` apart, if that is set.
 */
export async function startModel() {
  const server = await listen(async (_request, body, response) => {
    const answers = body.messages.at(-1).role === 'tool';
    const startedAt = performance.now();
    response.writeHead(200, EVENT_STREAM);
    for (const [index, event] of (answers ? answerStep(body) : callStep(body)).entries()) {
      const paced = answers && mock.paceMs > 0 && index > 0 && index < DELTAS;
      if (paced) await sleep(Math.max(1, Math.round(startedAt + index * mock.paceMs - performance.now())));
      response.write(event);
    }
    response.end();
  });
  const mock = { ...server, url: `${server.url}/v1`, paceMs: 0 };
  return mock;
}
