import { randomUUID } from 'node:crypto';
import { HttpAgent } from '@ag-ui/client';

const parameters = { type: 'object' };
const tools = [
  { name: 'get_selection', description: '', parameters, metadata: { readOnly: true } },
  { name: 'navigate', description: '', parameters },
  { name: 'clear_cart', description: '', parameters, metadata: { confirmation: 'required' } },
];

/** The client in a page that has just loaded. A run resolves to its last event. */
export async function openAgent({ turnpike, visitor }) {
  const { threadId, messages, interrupts } = (await visitor.request('GET', '/chat/ag-ui/chat')).body;
  const headers = { authorization: `Bearer ${visitor.token}` };
  const agent = new HttpAgent({ url: `${turnpike.url}/chat/ag-ui`, headers, threadId, initialMessages: messages });
  agent.pendingInterrupts = interrupts;
  const events = [];
  agent.subscribe({ onEvent: ({ event }) => void events.push(event) });

  async function run(more = {}) {
    await agent.runAgent({ tools, ...more });
    return events.at(-1);
  }
  function add(message, more?) {
    agent.addMessage({ id: randomUUID(), ...message });
    return run(more);
  }
  const resolved = (payload, index) => ({
    interruptId: agent.pendingInterrupts[index].id,
    status: 'resolved',
    payload,
  });
  return {
    agent,
    events,
    run,
    say: (content, more?) => add({ role: 'user', content }, more),
    answer: (toolCallId, fields, more?) => add({ role: 'tool', toolCallId, ...fields }, more),
    decide: (...payloads) => run({ resume: payloads.map(resolved) }),
    text: () => agent.messages.at(-1).content,
    calls: () => agent.messages.flatMap(({ toolCalls = [] }) => toolCalls),
    statuses: () => agent.messages.filter(({ role }) => role === 'tool').map(({ metadata }) => metadata?.status),
  };
}
