import { readImage } from './images.ts';
import { demand, demandToolNames, fragments, nodesOf, token, USAGE } from './rules.ts';

const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

const blocksOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const textOf = (content = '') =>
  blocksOf({ content })
    .flatMap((block) => block.text ?? [])
    .join('\n\n');

function imageOf({ type, source }) {
  if (type !== 'image') return [];
  demand(source.data.length <= 5 * 2 ** 20, `image exceeds 5 MB maximum: ${source.data.length} bytes`);
  return readImage(source.media_type, source.data);
}

/** What a thinking block is bound to: everything before it. */
const prefixOf = ({ system, tools }, messages) =>
  JSON.stringify([system, tools, messages], (key, value) => (key === 'cache_control' ? undefined : value));

/** A deferred tool can be used only once a result refers to it. */
function demandLoadedTools({ tools = [], messages }) {
  const results = messages.flatMap(blocksOf).filter(({ type }) => type === 'tool_result');
  const referred = results.flatMap((result) => {
    const names = blocksOf(result).flatMap((block) => block.tool_name ?? []);
    demand([0, blocksOf(result).length].includes(names.length), 'Tool definitions cannot be mixed with other content');
    return names;
  });
  const deferred = tools.filter((tool) => tool.defer_loading).map(({ name }) => name);
  demand(new Set([...referred, ...deferred]).size === deferred.length, 'A result names a tool that is not deferred.');
  demand(new Set(referred).size === deferred.length, 'A deferred tool is never loaded.');
}

/** Anthropic's Messages API as Claude 5.1 and later enforce it. */
export function anthropic() {
  const thoughts = new Map();
  const signatureByCall = new Map();

  function readTools(body) {
    const tools = (body.tools ?? []).map((tool) => ({ name: tool.name, schema: tool.input_schema }));
    demandToolNames(tools);
    for (const [index, { schema }] of tools.entries()) {
      const rule = (holds, text) => demand(holds, `tools.${index}.custom.input_schema: ${text}`);
      rule(schema?.type === 'object', "type: Input should be 'object'");
      rule(!schema.oneOf && !schema.anyOf && !schema.allOf, 'does not support oneOf, allOf, or anyOf at the top level');
      for (const node of nodesOf(schema)) {
        rule(
          Object.keys(node.properties ?? {}).every((key) => /^[\w.-]{1,64}$/.test(key)),
          'Property keys should match pattern',
        );
        rule(
          !Array.isArray(node.items) && typeof node.exclusiveMinimum !== 'boolean',
          'It must match JSON Schema draft 2020-12',
        );
      }
    }
    return tools;
  }

  function demandThinking(body, headers, index) {
    const blocks = blocksOf(body.messages[index]);
    const dropsBlocks = body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
    demand(
      !dropsBlocks || headers['anthropic-beta']?.includes(BINDING_BETA),
      'thinking.block_binding: Extra inputs are not permitted',
    );
    for (const block of blocks.filter(({ type }) => type === 'thinking')) {
      const issued = thoughts.get(block.signature);
      demand(issued, `messages.${index}.content.0: Invalid \`signature\` in \`thinking\` block`);
      demand(issued.text === block.thinking && blocks[0].type === 'thinking', '`thinking` blocks cannot be modified');
      demand(
        dropsBlocks || issued.prefix === prefixOf(body, body.messages.slice(0, index)),
        'This `thinking` block is bound to a different conversation',
      );
    }
    if (body.thinking?.type !== 'adaptive' && body.thinking?.type !== 'enabled') return;
    for (const signature of blocks.map((block) => signatureByCall.get(block.id)).filter(Boolean)) {
      demand(blocks[0].signature === signature, 'Expected `thinking` or `redacted_thinking`, but found `tool_use`');
    }
  }

  function read(body, headers) {
    demand(body.max_tokens > 0, 'max_tokens: Field required');
    demand(!['any', 'tool'].includes(body.tool_choice?.type), 'tool_choice: forced tool use is not supported');
    demand(
      JSON.stringify(body).split('"cache_control":').length <= 5,
      'A maximum of 4 blocks with cache_control may be provided.',
    );
    demand(body.messages[0]?.role === 'user', 'messages: the first message must use the "user" role');
    demand(body.messages.at(-1).role === 'user', 'This model does not support assistant message prefill.');
    const tools = readTools(body);
    demandLoadedTools(body);

    const entries = [];
    const seenIds = new Set();
    let waiting = [];
    for (const [index, message] of body.messages.entries()) {
      const blocks = blocksOf(message);
      demand(blocks.length > 0, 'all messages must have non-empty content');
      demand(
        blocks.every((block) => block.type !== 'text' || block.text.trim()),
        'text content blocks must be non-empty',
      );
      demand(
        blocks.every((block) => block.text?.isWellFormed() ?? true),
        'The request body is not valid JSON: no low surrogate in string',
      );
      const results = blocks.filter(({ type }) => type === 'tool_result');
      const leading = blocks.slice(0, waiting.length).map((block) => block.tool_use_id);
      demand(
        waiting.every((id) => leading.includes(id)),
        '`tool_use` ids were found without `tool_result` blocks immediately after',
      );
      demand(results.length === waiting.length, 'unexpected tool_use_id found in `tool_result` blocks');
      const calls = blocks.filter(({ type }) => type === 'tool_use');
      waiting = calls.map((call) => call.id);
      for (const call of calls) {
        demand(
          /^[\w-]+$/.test(call.id) && !seenIds.has(call.id),
          'tool_use ids must be unique and match ^[a-zA-Z0-9_-]+$',
        );
        seenIds.add(call.id);
        demandToolNames([call]);
      }
      if (message.role === 'assistant') demandThinking(body, headers, index);
      else {
        entries.push(...results.map((block) => ({ result: textOf(block.content) })));
        if (blocks.length > results.length)
          entries.push({ user: textOf(blocks.slice(results.length)), images: blocks.flatMap(imageOf) });
      }
    }
    return { instructions: textOf(body.system), tools, entries };
  }

  async function* write({ text, reasoning, calls, end }, body) {
    let index = -1;
    const start = (block) => ({ type: 'content_block_start', index: ++index, content_block: block });
    const delta = (change) => ({ type: 'content_block_delta', index, delta: change });
    const stop = () => ({ type: 'content_block_stop', index });
    const usage = {
      input_tokens: USAGE.promptTokens - USAGE.cachedTokens - 10,
      cache_creation_input_tokens: 10,
      cache_read_input_tokens: USAGE.cachedTokens,
      output_tokens: 1,
    };
    yield {
      type: 'message_start',
      message: { id: token('msg_'), role: 'assistant', model: body.model, content: [], usage },
    };
    yield { type: 'ping' };

    const signature = reasoning === undefined ? undefined : token('sig');
    if (signature) {
      thoughts.set(signature, { text: [reasoning].flat().join(''), prefix: prefixOf(body, body.messages) });
      yield start({ type: 'thinking', thinking: '' });
      for (const thinking of [reasoning].flat()) yield delta({ type: 'thinking_delta', thinking });
      yield delta({ type: 'signature_delta', signature });
      yield stop();
    }
    let hasText = false;
    for await (const piece of text) {
      if (!hasText) yield start({ type: 'text', text: '' });
      hasText = true;
      yield delta({ type: 'text_delta', text: piece });
    }
    if (hasText) yield stop();
    for (const { name, input } of calls) {
      const id = token('toolu_');
      signatureByCall.set(id, signature);
      yield start({ type: 'tool_use', id, name, input: {} });
      for (const piece of fragments(input)) yield delta({ type: 'input_json_delta', partial_json: piece });
      yield stop();
    }
    if (end === 'error') yield { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    if (end === 'error' || end === 'cut') return;
    const reason = end === 'length' ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
    yield {
      type: 'message_delta',
      delta: { stop_reason: reason },
      usage: { input_tokens: null, output_tokens: USAGE.completionTokens },
    };
    yield { type: 'message_stop' };
  }

  return {
    modelName: 'claude-sonnet-5-5',
    basePath: '',
    path: /^\/v1\/messages$/,
    keyHeader: 'x-api-key',
    keyVariable: 'ANTHROPIC_API_KEY',
    urlVariable: 'ANTHROPIC_BASE_URL',
    error: (message, status) => ({
      type: 'error',
      error: { type: status >= 500 ? 'api_error' : 'invalid_request_error', message },
    }),
    read,
    write,
  };
}
