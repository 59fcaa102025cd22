import { useChat } from '@ai-sdk/react';
import {
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
} from 'ai';
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const { TURNPIKE_URL } = import.meta.env;
const CHOICES = {
  approve: 'Allow',
  approve_for_chat: 'Allow in this chat',
  always_allow: 'Always allow',
  deny: 'Reject',
};
const setTitle = {
  name: 'set_page_title',
  description: "Sets this page's title.",
  parameters: { type: 'object', properties: { title: { type: 'string' } }, required: ['title'] },
};

let session = { renewAt: 0 };
async function headers() {
  if (Date.now() > session.renewAt) {
    const response = await fetch('/token', { method: 'POST' });
    if (!response.ok) throw new Error(`No token: ${await response.text()}`);
    const { token, expires_in } = await response.json();
    session = { token, renewAt: Date.now() + (expires_in - 30) * 1000 };
  }
  return { authorization: `Bearer ${session.token}` };
}

async function call(method, path) {
  const response = await fetch(TURNPIKE_URL + path, { method, headers: await headers() });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const transport = new DefaultChatTransport({
  api: `${TURNPIKE_URL}/chat/ai-sdk`,
  headers,
  body: { clientTools: [setTitle], resumable: true },
});

function ToolCall({ part, respond }) {
  const { id, descriptor } = part.approval ?? {};
  const answer = (choice) => respond({ id, approved: choice !== 'deny', reason: choice });
  return (
    <fieldset>
      <legend>{part.title}</legend>
      <pre>{JSON.stringify(part.input)}</pre>
      {part.state === 'approval-requested' ? (
        <p>
          {descriptor.source.name}: {descriptor.explanation}
          {descriptor.choices.map((choice) => (
            <button key={choice} type="button" onClick={() => answer(choice)}>
              {CHOICES[choice]}
            </button>
          ))}
        </p>
      ) : (
        <output>{part.errorText ?? JSON.stringify(part.output) ?? part.state}</output>
      )}
    </fieldset>
  );
}

function Assistant({ stored }) {
  const [notice, setNotice] = useState('');
  const chat = useChat({
    id: stored.id,
    messages: stored.messages,
    transport,
    sendAutomaticallyWhen: (state) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(state) || lastAssistantMessageIsCompleteWithToolCalls(state),
    onToolCall({ toolCall: { toolName, toolCallId, input } }) {
      document.title = input.title;
      chat.addToolOutput({ tool: toolName, toolCallId, output: 'The title is set.' });
    },
    onData: ({ type, data }) => type === 'data-notice' && setNotice(data.message),
  });
  const { resumeStream, setMessages } = chat;
  useEffect(() => {
    if (!stored.running) return;
    // The turn may end just before it is rejoined. Then no stream comes, and the stored chat has the rest.
    resumeStream().then(async () => {
      const latest = await call('GET', `/chat/ai-sdk/${stored.id}`);
      setMessages((shown) => (shown.at(-1) === stored.messages.at(-1) ? latest.messages : shown));
    });
  }, [stored, resumeStream, setMessages]);
  const busy = chat.status === 'submitted' || chat.status === 'streaming';

  function send(form) {
    setNotice('');
    chat.sendMessage({ text: form.get('text') });
  }

  return (
    <>
      {chat.messages.map(({ id, role, parts }) => (
        <article key={id} className={role}>
          {parts.map((part, index) => {
            const key = `${id}-${index}`;
            if (isToolUIPart(part)) return <ToolCall key={key} part={part} respond={chat.addToolApprovalResponse} />;
            return part.type === 'text' ? <p key={key}>{part.text}</p> : null;
          })}
        </article>
      ))}
      <p role="alert">{chat.error?.message ?? notice}</p>
      <form action={send}>
        <input name="text" aria-label="Message" required />
        <button type="submit" disabled={busy}>
          Send
        </button>
        {/* A resumable turn outlives its connection, so it is stopped by request. */}
        <button type="button" disabled={!busy} onClick={() => call('POST', `/sveda/stream/${chat.id}/stop`)}>
          Stop
        </button>
        <button type="button" disabled={busy || chat.messages.length === 0} onClick={() => chat.regenerate()}>
          Retry
        </button>
      </form>
    </>
  );
}

sessionStorage.chatId ??= crypto.randomUUID();
const root = createRoot(document.getElementById('root'));
call('GET', `/chat/ai-sdk/${sessionStorage.chatId}`).then(
  (stored) => root.render(<Assistant stored={stored} />),
  (error) => root.render(<p role="alert">{error.message}</p>),
);
