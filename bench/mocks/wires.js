// What each kind of model server sends, field for field. `read` finds the tools on offer and the tool's result, if any.
import { hash } from 'node:crypto';
import { frame } from '../lib/http.js';

const named = (event) => `event: ${event.type}\n${frame(event)}`;
/** OpenAI pads each delta with random characters, so that its size gives nothing away. */
const padding = (text, index) => hash('sha1', String(index)).slice(0, 16 - (text.length % 16));

const COMPLETION = {
  id: 'chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG',
  object: 'chat.completion.chunk',
  created: 1_800_000_000,
  model: 'bench',
  service_tier: 'default',
  system_fingerprint: 'fp_44709d6fcb',
};
const chunk = (delta, reason = null, obfuscation = 'x7') =>
  frame({
    ...COMPLETION,
    choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }],
    usage: null,
    obfuscation,
  });
const lastChunks = (reason) => [
  chunk({}, reason),
  frame({ ...COMPLETION, choices: [], usage: { prompt_tokens: 4000, completion_tokens: 200, total_tokens: 4200 } }),
  'data: [DONE]\n\n',
];

const compatible = {
  label: 'OpenAI-compatible',
  model: 'bench',
  path: '/v1',
  read: ({ messages, tools = [] }) => ({
    tools: tools.map((tool) => tool.function),
    result: messages.at(-1).role === 'tool' && messages.at(-1),
  }),
  call: (id, name, input) => [
    chunk({ role: 'assistant', tool_calls: [{ index: 0, id, type: 'function', function: { name, arguments: '' } }] }),
    chunk({ tool_calls: [{ index: 0, function: { arguments: JSON.stringify(input) } }] }),
    ...lastChunks('tool_calls'),
  ],
  before: [chunk({ role: 'assistant', content: '', refusal: null })],
  delta: (content, index) => chunk({ content }, null, padding(content, index)),
  after: () => lastChunks('stop'),
};

const blockStart = (block) => [
  named({
    type: 'message_start',
    message: {
      id: 'msg_01XFDUDYJgAACzvnptvVoYEL',
      type: 'message',
      role: 'assistant',
      model: 'claude-sonnet-5-5',
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage: { input_tokens: 4000, output_tokens: 1 },
    },
  }),
  named({ type: 'content_block_start', index: 0, content_block: block }),
  named({ type: 'ping' }),
];
const blockDelta = (delta) => named({ type: 'content_block_delta', index: 0, delta });
const blockEnd = (stop_reason) => [
  named({ type: 'content_block_stop', index: 0 }),
  named({ type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 200 } }),
  named({ type: 'message_stop' }),
];

const anthropic = {
  label: 'Anthropic',
  model: 'claude-sonnet-5-5',
  path: '/v1',
  read: ({ messages, tools }) => ({
    tools,
    result: messages.at(-1).content.find(({ type }) => type === 'tool_result'),
  }),
  call: (id, name, input) => [
    ...blockStart({ type: 'tool_use', id, name, input: {} }),
    blockDelta({ type: 'input_json_delta', partial_json: JSON.stringify(input) }),
    ...blockEnd('tool_use'),
  ],
  before: blockStart({ type: 'text', text: '' }),
  delta: (text) => blockDelta({ type: 'text_delta', text }),
  after: () => blockEnd('end_turn'),
};

const RESPONSE = { id: 'resp_67c9fdcecf488190bdd9a0409de3a1ec', created_at: 1_800_000_000, model: 'gpt-6.1-sol' };
const MESSAGE = { id: 'msg_67c9fdcf37fc8190ba82116e33fb28c5', type: 'message', role: 'assistant' };
const IN_TEXT = { item_id: MESSAGE.id, output_index: 0, content_index: 0 };
const event = (type, sequence_number, rest) => named({ type: `response.${type}`, sequence_number, ...rest });
const itemStart = (item) => [
  event('created', 0, { response: { ...RESPONSE, status: 'in_progress', output: [] } }),
  event('output_item.added', 1, { output_index: 0, item: { ...item, status: 'in_progress' } }),
];
const itemEnd = (item, sequence) => [
  event('output_item.done', sequence, { output_index: 0, item: { ...item, status: 'completed' } }),
  event('completed', sequence + 1, {
    response: { ...RESPONSE, status: 'completed', output: [item], usage: { input_tokens: 4000, output_tokens: 200 } },
  }),
];
const textPart = (text) => ({ type: 'output_text', text, annotations: [] });

const openai = {
  label: 'OpenAI Responses',
  model: RESPONSE.model,
  path: '/v1',
  read: ({ input, tools }) => ({ tools, result: input.find(({ type }) => type === 'function_call_output') }),
  call(id, name, input) {
    const item = { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: JSON.stringify(input) };
    return [
      ...itemStart({ ...item, arguments: '' }),
      event('function_call_arguments.delta', 2, { item_id: item.id, output_index: 0, delta: item.arguments }),
      ...itemEnd(item, 3),
    ];
  },
  before: [
    ...itemStart({ ...MESSAGE, content: [] }),
    event('content_part.added', 2, { ...IN_TEXT, part: textPart('') }),
  ],
  delta: (delta, index) =>
    event('output_text.delta', 3 + index, { ...IN_TEXT, delta, logprobs: [], obfuscation: padding(delta, index) }),
  after: (text) => [
    event('output_text.done', 203, { ...IN_TEXT, text }),
    event('content_part.done', 204, { ...IN_TEXT, part: textPart(text) }),
    ...itemEnd({ ...MESSAGE, content: [textPart(text)] }, 205),
  ],
};

const candidate = (part, tokens, finishReason) =>
  `data: ${JSON.stringify({
    candidates: [{ content: { parts: [part], role: 'model' }, finishReason, index: 0 }],
    usageMetadata: { promptTokenCount: 4000, candidatesTokenCount: tokens, totalTokenCount: 4000 + tokens },
    modelVersion: 'gemini-3-pro',
    responseId: 'mAitaLmkHPPlz7IPvtfUqQ4',
  })}\r\n\r\n`;

const google = {
  label: 'Gemini',
  model: 'gemini-3-pro',
  path: '/v1beta',
  read: ({ contents, tools }) => ({
    tools: tools[0].functionDeclarations,
    result: contents.at(-1).parts.find((part) => part.functionResponse),
  }),
  call: (id, name, args) => [candidate({ functionCall: { id, name, args }, thoughtSignature: 'c2lnbmVk' }, 20, 'STOP')],
  before: [],
  delta: (text, index) => candidate({ text }, index + 1),
  after: () => [candidate({ text: '' }, 200, 'STOP')],
};

export const WIRES = { compatible, anthropic, openai, google };
