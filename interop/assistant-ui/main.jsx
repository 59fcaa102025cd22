import { useChat } from '@ai-sdk/react';
import {
  AssistantRuntimeProvider,
  AuiConfig,
  ComposerPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
  Tools,
} from '@assistant-ui/react';
import { AssistantChatTransport, useAISDKRuntime } from '@assistant-ui/react-ai-sdk';
import { lastAssistantMessageIsCompleteWithApprovalResponses, lastAssistantMessageIsCompleteWithToolCalls } from 'ai';
import { createRoot } from 'react-dom/client';

const { turnpikeUrl, token, chatId, clientTools } = window.session;
const api = `${turnpikeUrl}/chat/ai-sdk`;
const headers = { authorization: `Bearer ${token}` };

const toolkit = {
  add_note: {
    type: 'frontend',
    description: 'Adds a note to this page.',
    parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    execute({ text }) {
      document.body.append(Object.assign(document.createElement('aside'), { textContent: text }));
      return 'Added.';
    },
  },
};
const config = AuiConfig({ tools: Tools({ toolkit }) });

const transport = new AssistantChatTransport({
  api,
  headers,
  body: { clientTools },
  // assistant-ui would name the chat after a thread id of its own, which is new after each reload.
  prepareSendMessagesRequest: ({ body, messages, trigger, messageId }) => ({
    body: { ...body, id: chatId, messages, trigger, messageId },
  }),
});

function ToolCall({ toolName, argsText, result, approval, respondToApproval }) {
  return (
    <fieldset>
      <legend>{toolName}</legend>
      <pre>{argsText}</pre>
      {approval && approval.approved === undefined ? (
        <p>
          {approval.descriptor.explanation}
          <button type="button" onClick={() => respondToApproval({ approved: true })}>
            Allow
          </button>
          <button type="button" onClick={() => respondToApproval({ approved: false })}>
            Reject
          </button>
        </p>
      ) : (
        <output>{JSON.stringify(result)}</output>
      )}
    </fieldset>
  );
}

function Message() {
  return (
    <MessagePrimitive.Root role="article">
      <MessagePrimitive.Parts components={{ tools: { Fallback: ToolCall } }} />
    </MessagePrimitive.Root>
  );
}

function Assistant({ stored }) {
  const chat = useChat({
    id: chatId,
    messages: stored.messages,
    transport,
    sendAutomaticallyWhen: (state) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(state) || lastAssistantMessageIsCompleteWithToolCalls(state),
    // assistant-ui does not run a tool that had a card, so this runs it once Turnpike has handed it over.
    onToolCall({ toolCall: { toolName: tool, toolCallId, input } }) {
      const hadCard = chat.messages.at(-1).parts.some((part) => part.toolCallId === toolCallId && part.approval);
      if (hadCard) chat.addToolOutput({ tool, toolCallId, output: toolkit[tool].execute(input) });
    },
  });
  const runtime = useAISDKRuntime(chat);
  transport.setRuntime(runtime);
  return (
    <AssistantRuntimeProvider runtime={runtime} config={config}>
      <ThreadPrimitive.Messages components={{ Message }} />
      <ComposerPrimitive.Root>
        <ComposerPrimitive.Input aria-label="Message" />
        <ComposerPrimitive.Send>Send</ComposerPrimitive.Send>
      </ComposerPrimitive.Root>
    </AssistantRuntimeProvider>
  );
}

const stored = await (await fetch(`${api}/${chatId}`, { headers })).json();
createRoot(document.getElementById('root')).render(<Assistant stored={stored} />);
