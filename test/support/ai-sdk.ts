import { Chat } from '@ai-sdk/react';
import {
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  validateUIMessages,
} from 'ai';
import { expect } from 'vitest';

const clientTools = [
  { name: 'get_selection', readOnly: true },
  { name: 'navigate' },
  { name: 'clear_cart', confirmation: 'required' },
];

/** The object behind `useChat`, in a page that has just loaded. Its tools answer `{row: 4}` unless told otherwise. */
export async function openChat(
  { turnpike, visitor },
  { body = {}, answer = { output: { row: 4 } }, ...transport } = {},
) {
  const stored = (await visitor.request('GET', '/chat/ai-sdk/chat')).body;
  if (stored.messages.length > 0) await validateUIMessages(stored);
  const page = { data: [], ran: [], requests: 0 };
  const chat = new Chat({
    id: stored.id,
    messages: stored.messages,
    transport: new DefaultChatTransport({
      api: `${turnpike.url}/chat/ai-sdk`,
      headers: () => {
        page.requests += 1;
        return { authorization: `Bearer ${visitor.token}` };
      },
      body: { clientTools, ...body },
      ...transport,
    }),
    sendAutomaticallyWhen: (state) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(state) || lastAssistantMessageIsCompleteWithToolCalls(state),
    onData: (part) => page.data.push(part),
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      page.ran.push(toolName);
      if (answer) chat.addToolOutput({ tool: toolName, toolCallId, ...answer });
    },
  });
  const parts = () => chat.lastMessage.parts;
  const text = () => parts().reduce((all, part) => all + (part.type === 'text' ? part.text : ''), '');
  return Object.assign(page, {
    chat,
    parts,
    text,
    tools: () => parts().filter(isToolUIPart),
    say: (message) => chat.sendMessage({ text: message }),
    decide: ({ approval }, choice) =>
      chat.addToolApprovalResponse({ id: approval.id, approved: choice !== 'deny', reason: choice }),
    answered: (wanted) => expect.poll(() => [chat.status, text()]).toEqual(['ready', wanted]),
  });
}
