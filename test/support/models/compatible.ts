import { readImageUrl } from './images.ts';
import { demand, demandOpenAiSchema, demandToolNames, fragments, nodesOf, openAiError, token, USAGE } from './rules.ts';

const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text }) => text).join(''));

function readUser(content) {
  if (typeof content === 'string') return { user: content };
  const of = (wanted) => content.filter(({ type }) => type === wanted);
  demand(of('text').length + of('image_url').length === content.length, 'Unsupported content part type');
  const texts = of('text').map(({ text }) => text);
  return { user: texts.join('\n\n'), images: of('image_url').map((part) => readImageUrl(part.image_url.url)) };
}

/** Chat Completions, with the strictest rule of each server that speaks it: OpenAI, DeepSeek, Mistral and llama.cpp. */
export function compatible() {
  const reasoningByCall = new Map();
  const thoughts = new Set();

  function readAssistant(message, seenIds) {
    const calls = message.tool_calls ?? [];
    demand(message.content !== null, 'content must be a string');
    demand(message.content || calls.length > 0, 'An assistant message needs content or tool_calls.');
    demand(
      message.reasoning_content === undefined || thoughts.has(message.reasoning_content),
      'reasoning_content: Extra inputs are not permitted',
    );
    for (const { id, function: call } of calls) {
      demand(
        reasoningByCall.has(id) || /^[A-Za-z0-9]{9}$/.test(id),
        `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
      );
      demand(!seenIds.has(id), `Duplicate tool call id ${id}`);
      seenIds.add(id);
      demandToolNames([call]);
      demand(typeof call.arguments === 'string', 'arguments must be a string');
      const reasoning = reasoningByCall.get(id);
      demand(
        !reasoning || message.reasoning_content === reasoning,
        'The reasoning_content in the thinking mode must be passed back to the API.',
      );
    }
    return calls.map((call) => call.id);
  }

  function read(body) {
    const tools = (body.tools ?? []).map(({ function: tool }) => ({ name: tool.name, schema: tool.parameters }));
    demand(body.tools?.length !== 0, "Invalid 'tools': empty array.");
    demand(tools.length <= 128, "Invalid 'tools': array too long. array_above_max_length");
    demandToolNames(tools);
    tools.forEach(demandOpenAiSchema);
    for (const node of tools.flatMap((tool) => nodesOf(tool.schema))) {
      demand(!node.$ref && (!node.pattern || /^\^.*\$$/.test(node.pattern)), 'JSON schema conversion failed');
      demand(!(node.maxLength > 2000 || node.maxItems > 2000), 'failed to parse grammar');
    }

    const entries = [];
    const seenIds = new Set();
    let waiting = [];
    let previous;
    for (const message of body.messages) {
      const { role, content } = message;
      if (role === 'tool') {
        demand(waiting.includes(message.tool_call_id), "A message with role 'tool' must answer a preceding tool call.");
        waiting = waiting.filter((id) => id !== message.tool_call_id);
        entries.push({ result: textOf(content) });
      } else {
        demand(waiting.length === 0, "An assistant message with 'tool_calls' must be followed by tool messages.");
        demand(role !== previous, 'Conversation roles must alternate.');
        if (role === 'assistant') waiting = readAssistant(message, seenIds);
        else if (role === 'user') entries.push(readUser(content));
        else demand(role === 'system' && !previous, `Unexpected role ${role}`);
      }
      previous = role;
    }
    demand(waiting.length === 0, "An assistant message with 'tool_calls' must be followed by tool messages.");
    demand(previous === 'user' || previous === 'tool', 'Expected last role User or Tool.');
    return { instructions: textOf(body.messages.find(({ role }) => role === 'system')?.content ?? ''), tools, entries };
  }

  async function* write({ text, reasoning, calls, end }, body) {
    const head = { id: token('chatcmpl-'), object: 'chat.completion.chunk', created: 1, model: body.model };
    const chunk = (delta, reason = null) => ({ ...head, choices: [{ index: 0, delta, finish_reason: reason }] });
    yield chunk({ role: 'assistant', content: '' });
    if (reasoning) {
      thoughts.add(reasoning);
      yield chunk({ reasoning_content: reasoning });
    }
    for await (const content of text) yield chunk({ content });
    for (const [index, { name, input }] of calls.entries()) {
      const id = token('call_');
      reasoningByCall.set(id, reasoning);
      yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
      for (const piece of fragments(input)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
    if (end === 'error') yield { error: { message: 'busy' } };
    if (end === 'error' || end === 'cut') return;
    yield chunk({}, end ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
    if (body.stream_options?.include_usage) {
      const usage = {
        prompt_tokens: USAGE.promptTokens,
        completion_tokens: USAGE.completionTokens,
        prompt_tokens_details: { cached_tokens: USAGE.cachedTokens },
      };
      yield { ...head, choices: [], usage };
    }
    yield '[DONE]';
  }

  return {
    modelName: 'chat',
    basePath: '/v1',
    path: /^\/v1\/chat\/completions$/,
    keyHeader: 'authorization',
    keyVariable: 'TURNPIKE_COMPATIBLE_API_KEY',
    urlVariable: 'TURNPIKE_COMPATIBLE_BASE_URL',
    error: openAiError,
    read,
    write,
  };
}
