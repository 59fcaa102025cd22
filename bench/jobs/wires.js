// `read` gives a request as its provider would lay it before the model, in one form for all, so that no wire's own
// field names are billed. `write` gives the reply to a step, which is `{text}` or `{calls}`.
import { frame } from '../lib/http.js';
import { WIRES } from '../mocks/wires.js';

const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }) => text ?? '').join('\n');
const definition = (name, description, parameters) => ({
  name,
  text: JSON.stringify({ name, description, parameters }),
});
const said = (role, content) => (textOf(content) ? { text: `${role}: ${textOf(content)}` } : []);
const called = (name, input) => ({ text: `${name} ${typeof input === 'string' ? input : JSON.stringify(input)}` });
const result = (callId, text) => ({ callId, text });
const USAGE = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

const compatible = {
  read: ({ tools = [], messages }) => [
    ...tools.map(({ function: { name, description, parameters } }) => definition(name, description, parameters)),
    ...messages.flatMap(({ role, content, tool_calls = [], tool_call_id }) =>
      role === 'tool'
        ? result(tool_call_id, textOf(content))
        : [said(role, content), tool_calls.map((call) => called(call.function.name, call.function.arguments))].flat(),
    ),
  ],
  write({ text, calls }, { stream }) {
    const tool_calls = calls?.map(({ id, name, input }, index) => ({
      index,
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    const message = { role: 'assistant', content: text ?? null, tool_calls };
    const choice = { index: 0, finish_reason: calls ? 'tool_calls' : 'stop', [stream ? 'delta' : 'message']: message };
    const reply = {
      id: 'chatcmpl-1',
      choices: [choice],
      usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    };
    return stream ? `${frame(reply)}data: [DONE]\n\n` : reply;
  },
};

const anthropic = {
  read({ tools, system, messages }) {
    const define = ({ name, description, input_schema }) => definition(name, description, input_schema);
    function readBlock(block, role) {
      if (block.type === 'tool_use') return called(block.name, block.input);
      if (block.type !== 'tool_result') return said(role, [block]);
      const loaded = [block.content].flat().flatMap(({ tool_name }) => tools.filter(({ name }) => name === tool_name));
      return [result(block.tool_use_id, textOf(block.content)), ...loaded.map(define)];
    }
    const history = messages.flatMap(({ role, content }) => content.flatMap((block) => readBlock(block, role)));
    return [tools.filter((tool) => !tool.defer_loading).map(define), said('system', system), history].flat();
  },
  write({ text, calls: [call] = [] }) {
    const wire = WIRES.anthropic;
    return (
      call ? wire.call(call.id, call.name, call.input) : [...wire.before, wire.delta(text), ...wire.after()]
    ).join('');
  },
};

function itemOf({ id: call_id, name, input, caller }) {
  if (name === 'tool_search')
    return {
      type: 'tool_search_call',
      id: `tsc_${call_id}`,
      call_id,
      execution: 'client',
      arguments: input,
      status: 'completed',
    };
  if (name === 'programmatic_tool_calling')
    return { type: 'program', id: `pg_${call_id}`, call_id, code: input.code, fingerprint: call_id };
  return {
    type: 'function_call',
    id: `fc_${call_id}`,
    call_id,
    name,
    arguments: JSON.stringify(input),
    caller,
    status: 'completed',
  };
}

const openai = {
  read({ tools, instructions, input }) {
    const define = ({ type, name = type, description, parameters }) => definition(name, description, parameters);
    // What a hosted program asks and is told never reaches the model.
    const programCalls = new Set(
      input.filter(({ caller }) => caller?.type === 'program').map(({ call_id }) => call_id),
    );
    function readItem(item) {
      if (programCalls.has(item.call_id)) return [];
      if (item.type === 'tool_search_output') return [result(item.call_id, ''), ...item.tools.map(define)];
      if (item.type === 'function_call_output') return result(item.call_id, textOf(item.output));
      if (item.type === 'program_output') return result(item.call_id, item.result);
      return item.role ? said(item.role, item.content) : called(item.name ?? item.type, item.arguments ?? item.code);
    }
    return [
      tools.filter((tool) => !tool.defer_loading).map(define),
      said('system', instructions),
      input.flatMap(readItem),
    ].flat();
  },
  /** `before` are items that the provider itself adds. */
  write({ text, calls = [], before = [] }, { stream }) {
    const wire = WIRES.openai;
    if (stream && text) return [...wire.before, wire.delta(text, 0), ...wire.after(text)].join('');
    const message = {
      type: 'message',
      id: 'msg_1',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text, annotations: [] }],
    };
    const output = [...before, ...(text ? [message] : calls.map(itemOf))];
    const response = { id: 'resp_1', created_at: 1, model: wire.model, status: 'completed', output, usage: USAGE };
    if (!stream) return response;
    const events = output.flatMap((item, output_index) =>
      ['added', 'done'].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
    );
    return [{ type: 'response.created', response }, ...events, { type: 'response.completed', response }]
      .map(frame)
      .join('');
  },
};

export const JOB_WIRES = { compatible, anthropic, openai };
