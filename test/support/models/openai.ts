import { readImageUrl } from './images.ts';
import { demand, demandOpenAiSchema, demandToolNames, fragments, openAiError, token, USAGE } from './rules.ts';

/** The API's own search tool has no name, so tests know it by Turnpike's. */
const SEARCH = 'search_agent_tools';

const textOf = (content) =>
  typeof content === 'string' ? content : content.flatMap((part) => part.text ?? []).join('\n\n');
const imagesOf = (content) =>
  [content].flat().flatMap((part) => (part.type === 'input_image' ? readImageUrl(part.image_url) : []));

/** OpenAI's Responses API. It stores nothing, so reasoning must come back encrypted. */
export function openai() {
  const encryptedById = new Map();
  /** The reasoning item that a message or a call followed. */
  const reasoningOf = new Map();

  function read(body) {
    const loaded = body.input.flatMap((item) => (item.type === 'tool_search_output' ? item.tools : []));
    const functions = [...(body.tools ?? []), ...new Map(loaded.map((tool) => [tool.name, tool])).values()];
    const tools = functions.map((tool) => ({ name: tool.name ?? SEARCH, schema: tool.parameters }));
    demandToolNames(tools);
    tools.forEach(demandOpenAiSchema);
    demand(
      functions.every((tool) => tool.strict === false || tool.type === 'tool_search'),
      'Strict mode would fill in optional arguments.',
    );
    demand((body.prompt_cache_key ?? '').length <= 64, "Invalid 'prompt_cache_key': string too long.");

    const entries = [];
    const seen = new Set();
    const waiting = new Set();
    for (const [index, item] of body.input.entries()) {
      demand(item.type !== 'item_reference', `Item with id '${item.id}' not found.`);
      const needed = reasoningOf.get(item.call_id ?? item.id);
      demand(!needed || seen.has(needed), `Item '${item.id}' was provided without its required 'reasoning' item.`);
      if (item.type === 'reasoning') {
        demand(
          item.encrypted_content && encryptedById.get(item.id) === item.encrypted_content,
          'The encrypted content could not be verified.',
        );
        demand(
          body.input[index + 1] && body.input[index + 1].role !== 'user',
          "Item of type 'reasoning' was provided without its required following item.",
        );
        seen.add(item.id);
      } else if (item.type === 'function_call') {
        demand(item.call_id.length <= 64 && !seen.has(item.call_id), `Invalid call_id ${item.call_id}`);
        demandToolNames([item]);
        seen.add(item.call_id);
        waiting.add(item.call_id);
      } else if (item.type === 'tool_search_call') {
        demand(
          item.id.startsWith('tsc_') && item.execution === 'client',
          `Invalid 'input[${index}].id': '${item.id}'.`,
        );
        waiting.add(`search ${item.call_id}`);
      } else if (item.type === 'tool_search_output') {
        demand(waiting.delete(`search ${item.call_id}`), 'No call found for this output.');
        entries.push({ result: item.tools.map(({ name }) => name).join() });
      } else if (item.type === 'function_call_output') {
        demand(waiting.delete(item.call_id), 'No tool call found for function call output.');
        entries.push({ result: textOf(item.output) });
      } else if (item.role === 'user') entries.push({ user: textOf(item.content), images: imagesOf(item.content) });
    }
    demand(waiting.size === 0, 'No tool output found for function call.');
    const system = body.input.find(({ role }) => role === 'developer' || role === 'system');
    return { instructions: body.instructions ?? textOf(system?.content ?? ''), tools, entries };
  }

  async function* write({ text, reasoning, calls, end }, body) {
    let index = -1;
    const added = (item) => ({ type: 'response.output_item.added', output_index: ++index, item });
    const done = (item) => ({ type: 'response.output_item.done', output_index: index, item });
    const event = (type, item, rest) => ({ type: `response.${type}`, item_id: item.id, output_index: index, ...rest });
    yield { type: 'response.created', response: { id: token('resp_'), created_at: 1, model: body.model } };

    const thought = reasoning === undefined ? undefined : { type: 'reasoning', id: token('rs_') };
    if (thought) {
      encryptedById.set(thought.id, token('enc'));
      yield added(thought);
      yield event('reasoning_summary_part.added', thought, { summary_index: 0 });
      for (const delta of [reasoning].flat()) {
        yield event('reasoning_summary_text.delta', thought, { summary_index: 0, delta });
      }
      yield event('reasoning_summary_part.done', thought, { summary_index: 0 });
      yield done({ ...thought, encrypted_content: encryptedById.get(thought.id) });
    }
    const message = { type: 'message', id: token('msg_'), phase: calls.length > 0 ? 'commentary' : 'final_answer' };
    reasoningOf.set(message.id, thought?.id);
    let hasText = false;
    for await (const delta of text) {
      if (!hasText) yield added(message);
      hasText = true;
      yield event('output_text.delta', message, { delta });
    }
    if (hasText) yield done(message);
    for (const { name, input } of calls) {
      if (name === SEARCH && body.tools.some(({ type }) => type === 'tool_search')) {
        const search = { type: 'tool_search_call', id: token('tsc_'), call_id: token('call_'), execution: 'client' };
        yield added({ ...search, status: 'in_progress', arguments: {} });
        yield done({ ...search, status: 'completed', arguments: JSON.parse(fragments(input).join('')) });
        continue;
      }
      const call = { type: 'function_call', id: token('fc_'), call_id: token('call_'), name };
      reasoningOf.set(call.call_id, thought?.id);
      yield added({ ...call, arguments: '' });
      for (const delta of fragments(input)) yield event('function_call_arguments.delta', call, { delta });
      yield done({
        ...call,
        arguments: fragments(input).join(''),
        status: end === 'length' ? 'incomplete' : 'completed',
      });
    }
    if (end === 'error') {
      yield {
        type: 'error',
        sequence_number: 9,
        error: { type: 'server_error', code: 'server_is_overloaded', message: 'busy' },
      };
    }
    if (end === 'error' || end === 'cut') return;
    const usage = {
      input_tokens: USAGE.promptTokens,
      input_tokens_details: { cached_tokens: USAGE.cachedTokens },
      output_tokens: USAGE.completionTokens,
      output_tokens_details: { reasoning_tokens: 5 },
    };
    if (end !== 'length') yield { type: 'response.completed', response: { usage } };
    else
      yield { type: 'response.incomplete', response: { usage, incomplete_details: { reason: 'max_output_tokens' } } };
  }

  return {
    modelName: 'gpt-6.1-sol',
    basePath: '/v1',
    path: /^\/v1\/responses$/,
    keyHeader: 'authorization',
    keyVariable: 'OPENAI_API_KEY',
    urlVariable: 'OPENAI_BASE_URL',
    error: openAiError,
    read,
    write,
  };
}
