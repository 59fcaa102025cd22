// A chat in the terminal. With Turnpike running, and a visitor's token from POST /sveda/embed/token:
//   TURNPIKE_TOKEN=… node examples/ag-ui/chat.js
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { HttpAgent } from '@ag-ui/client';

const { TURNPIKE_URL = 'http://127.0.0.1:8787', TURNPIKE_TOKEN } = process.env;

const agent = new HttpAgent({
  url: `${TURNPIKE_URL}/chat/ag-ui`,
  headers: { authorization: `Bearer ${TURNPIKE_TOKEN}` },
});
const tools = [
  {
    name: 'get_platform',
    description: "Names the user's operating system.",
    parameters: { type: 'object', properties: {} },
    metadata: { readOnly: true },
  },
];

/** Models and tools are untrusted, so their control characters are spelt out and never reach the terminal. */
function print(text) {
  process.stdout.write(text.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, (char) => encodeURIComponent(char)));
}

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
async function ask(question) {
  print(question);
  const { value, done } = await lines.next();
  return done ? process.exit() : value.trim() || ask(question);
}

agent.subscribe({
  onTextMessageContentEvent: ({ event }) => print(event.delta),
  onTextMessageEndEvent: () => print('\n'),
  onToolCallResultEvent: ({ event }) => print(`[${event.metadata.status}] ${event.content}\n`),
  onCustomEvent: ({ event }) => print(event.name === 'notice' ? `[notice] ${event.value.message}\n` : ''),
  onRunErrorEvent: ({ event }) => print(`[${event.code}] ${event.message}\n`),
});

async function decide({ id, message, metadata: { title, source, input, choices } }) {
  print(`${source.name}: ${title} ${JSON.stringify(input)}\n${message}\n`);
  let decision;
  while (!choices.includes(decision)) decision = await ask(`${choices.join(' / ')}? `);
  return { interruptId: id, status: 'resolved', payload: { decision } };
}

function unansweredFrontendCalls() {
  const answered = new Set(agent.messages.map(({ toolCallId }) => toolCallId));
  return agent.messages
    .flatMap(({ toolCalls = [] }) => toolCalls)
    .filter(({ id, metadata }) => metadata.target === 'frontend' && !answered.has(id));
}

for (;;) {
  const calls = unansweredFrontendCalls();
  for (const { id } of calls) {
    agent.addMessage({ id: randomUUID(), role: 'tool', toolCallId: id, content: process.platform });
  }
  const resume = [];
  for (const interrupt of agent.pendingInterrupts) resume.push(await decide(interrupt));
  if (calls.length + resume.length === 0)
    agent.addMessage({ id: randomUUID(), role: 'user', content: await ask('> ') });
  await agent.runAgent({ tools, resume });
}
