import type { Decision } from '../../protocol/approvals.ts';
import type { ArtifactView } from '../../protocol/artifacts.ts';
import type { CallView, ResultView } from '../../protocol/calls.ts';
import { type Citation, numberCitations, withCitations } from '../../protocol/citations.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { FileView } from '../../protocol/files.ts';
import type { MessageView } from '../../protocol/histories.ts';
import type { QuestionView } from '../../protocol/questions.ts';
import type { Progress } from '../../protocol/sources.ts';

/** An event as it comes over the wire. */
export type ChatEvent = TurnEvent & { chatId?: string; messageId?: string };

export interface TextPart {
  type: 'text' | 'reasoning';
  text: string;
}

/** A tool call with all that is known of it. */
export interface ToolPart extends CallView {
  type: 'tool';
  /** A decision that is on its way to the server. */
  deciding?: Decision;
  progress?: Progress;
  /** The question that the tool's server has asked, while the turn waits for the answer. */
  question?: QuestionView;
  result?: ResultView;
}

/** A file in a message. From `attach`, a document has `text` and an image `url`. One from the history has neither. */
export interface FilePart extends Omit<FileView, 'id'> {
  type: 'file';
  id?: string;
  text?: string;
  url?: string;
  /** Says what is missing from the extracted text, such as its end or a scanned page. */
  notice?: string;
}

/** A table, chart or file that a script showed. `client.artifact(id)` gives its content. */
export interface ArtifactPart extends ArtifactView {
  type: 'artifact';
}

export type Part = TextPart | ToolPart | FilePart | ArtifactPart;

export interface Message {
  id: string;
  role: MessageView['role'];
  parts: readonly Part[];
  /** Set on the assistant's messages only. */
  status?: MessageView['status'];
  feedback?: MessageView['feedback'];
  /** What the text parts cite as `[^ref]`, in order. `numberCitations` puts their numbers in the text. */
  citations?: readonly Citation[];
}

type Messages = readonly Message[];

export const toolsOf = (message: Message | undefined): ToolPart[] =>
  message?.parts.filter((part) => part.type === 'tool') ?? [];

export const filesOf = ({ parts }: Message): FilePart[] => parts.filter((part) => part.type === 'file');

/** The text of a message, without its reasoning, and with citations as `[1]`. */
export function textOf({ role, parts, citations }: Message): string {
  const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
  return role === 'user' ? text : numberCitations(text, citations);
}

/** Whether the call's card is open. */
export const isWaiting = (call: ToolPart): boolean => Boolean(call.choices) && !call.result && !call.deciding;

/** The reasons for a card that follow from the kind of tool alone. */
const ROUTINE_REASONS: CallView['reason'][] = ['write', 'app_tool', 'confirmation_required', 'operator_rule'];

/** Whether a card warns of something about this very call. An interface should then not favour Approve. */
export const hasWarning = ({ reason = 'write' }: CallView): boolean => !ROUTINE_REASONS.includes(reason);

/** The calls whose servers wait for an answer. */
export const askingIn = (messages: Messages): ToolPart[] => toolsOf(messages.at(-1)).filter((call) => call.question);

/** A message that has not changed keeps its identity, so that a view can skip it. */
export function fromHistory(stored: readonly MessageView[], known: Messages): Message[] {
  const byId = new Map(known.map((message) => [message.id, message]));
  return stored.map(({ id, role, status, parts, citations, feedback }) => {
    const results = new Map(parts.flatMap((part) => (part.type === 'tool-result' ? [[part.toolCallId, part]] : [])));
    const merged = parts.flatMap((part): Part | [] => {
      if (part.type === 'tool-call') return { ...part, type: 'tool', result: results.get(part.toolCallId) };
      return part.type === 'tool-result' ? [] : part;
    });
    const message = { id, role, parts: merged, status, ...(citations && { citations }), ...(feedback && { feedback }) };
    const previous = byId.get(id);
    return previous && JSON.stringify(previous) === JSON.stringify(message) ? previous : message;
  });
}

function withAnswer(messages: Messages, change: (answer: Message) => Partial<Message>): Messages {
  const answer = messages.at(-1);
  return answer?.role === 'assistant' ? messages.with(-1, { ...answer, ...change(answer) }) : messages;
}

/** Adds a part to the message that holds a call, or else to the latest. A script can go on in a later turn. */
function withPart(messages: Messages, part: Part, callId?: string): Messages {
  const index = messages.findLastIndex((message) => toolsOf(message).some((call) => call.toolCallId === callId));
  const answer = messages.at(index);
  return answer?.role === 'assistant' ? messages.with(index, { ...answer, parts: [...answer.parts, part] }) : messages;
}

/** Returns `messages` itself if there is no such call. */
export function withCall(messages: Messages, id: string, change: (call: ToolPart) => ToolPart): Messages {
  const isTheCall = (part: Part): part is ToolPart => part.type === 'tool' && part.toolCallId === id;
  const index = messages.findLastIndex(({ parts }) => parts.some(isTheCall));
  const message = messages[index];
  if (!message) return messages;
  return messages.with(index, {
    ...message,
    parts: message.parts.map((part) => (isTheCall(part) ? change(part) : part)),
  });
}

export function applyEvent(messages: Messages, event: ChatEvent): Messages {
  switch (event.type) {
    case 'message.start': {
      // A rejoined turn is replayed from its start, and replaces the partial answer that the history had.
      const id = event.messageId ?? '';
      const stored = messages.findIndex((message) => message.id === id);
      const earlier = withAnswer(stored < 0 ? messages : messages.slice(0, stored), () => ({ status: 'complete' }));
      return [...earlier, { id, role: 'assistant', parts: [], status: 'streaming' }];
    }
    case 'text.delta':
    case 'reasoning.delta':
      return withAnswer(messages, ({ parts }) => {
        const type = event.type === 'text.delta' ? 'text' : 'reasoning';
        const last = parts.at(-1);
        if (last?.type !== type) return { parts: [...parts, { type, text: event.delta }] };
        return { parts: parts.with(-1, { type, text: last.text + event.delta }) };
      });
    case 'tool.call': {
      const call: ToolPart = { ...event, type: 'tool' };
      const updated = withCall(messages, call.toolCallId, ({ result }) => ({ ...call, result }));
      return updated !== messages ? updated : withPart(messages, call, call.parentCallId);
    }
    case 'artifact': {
      // A rejoined turn repeats an artifact that the history has.
      const known = messages.some(({ parts }) =>
        parts.some((part) => part.type === 'artifact' && part.id === event.id),
      );
      return known ? messages : withPart(messages, event, event.toolCallId);
    }
    case 'citation':
      return withAnswer(messages, ({ citations }) => ({ citations: withCitations(citations, [event]) }));
    case 'tool.progress':
      return withCall(messages, event.toolCallId, (call) => ({ ...call, progress: event }));
    case 'question.open':
    case 'question.closed': {
      const question = event.type === 'question.open' ? event : undefined;
      return withCall(messages, event.toolCallId, (call) => ({ ...call, question }));
    }
    case 'tool.result':
      return withCall(messages, event.toolCallId, (call) => ({ ...call, choices: undefined, result: event }));
    case 'max_steps':
      return withAnswer(messages, () => ({ status: 'max_steps' }));
    case 'message.end':
      return withAnswer(messages, ({ id, status }) => {
        if (id !== event.messageId || status !== 'streaming') return {};
        if (event.stopped) return { status: 'stopped' };
        if (event.finishReason === 'error') return { status: 'interrupted' };
        return { status: event.finishReason === 'length' ? 'length' : 'complete' };
      });
    default:
      return messages;
  }
}
