import { viewFile } from '../../files/attachment.ts';
import { withCitations } from '../../protocol/citations.ts';
import type { MessagePart, MessageView } from '../../protocol/histories.ts';
import type { Role } from '../../protocol/visitor.ts';
import type { CallEntry } from '../calls/call.ts';
import { outputOf, valueText } from '../calls/result.ts';
import { viewCall, viewResult } from '../calls/view.ts';
import { callsOf, type Entry, lastCallEntries, textOf, visibleParts } from './transcript.ts';

function partsOf(step: CallEntry, role: Role): MessagePart[] {
  return visibleParts(step).flatMap((part): MessagePart[] => {
    if (part.type !== 'call') return [{ type: part.type, text: part.text }];
    const call: MessagePart = { type: 'tool-call', ...viewCall(part, role) };
    const result: MessagePart[] = part.result ? [{ type: 'tool-result', ...viewResult(part, part.result) }] : [];
    const artifacts = part.artifacts?.map(
      (artifact): MessagePart => ({ type: 'artifact', ...artifact, toolCallId: part.id }),
    );
    return [call, ...result, ...(artifacts ?? [])];
  });
}

/** The chat as its visitor sees it: the steps of one turn make one message. */
export function viewMessages(entries: readonly Entry[], role: Role): MessageView[] {
  const messages: MessageView[] = [];
  for (const entry of entries) {
    if (entry.kind === 'user') {
      const { id, text, attachments = [] } = entry;
      const files = attachments.map((file): MessagePart => ({ type: 'file', ...viewFile(file) }));
      messages.push({ id, role: 'user', content: text, parts: text ? [...files, { type: 'text', text }] : files });
      continue;
    }
    let message = messages.at(-1);
    if (message?.role !== 'assistant' || message.id !== entry.messageId) {
      message = { id: entry.messageId, role: 'assistant', content: '', parts: [] };
      messages.push(message);
    }
    const reasoning = textOf(entry, 'reasoning');
    if (reasoning) message.reasoning = (message.reasoning ?? '') + reasoning;
    message.content += textOf(entry);
    if (entry.kind === 'step' && entry.citations) message.citations = withCitations(message.citations, entry.citations);
    message.parts.push(...partsOf(entry, role));
    message.status = entry.kind === 'step' ? entry.status : (message.status ?? 'complete');
  }
  return messages;
}

/** For the end of a chat: an answer is not complete if every call has its result, yet the model never answered them. */
export function markUnanswered(messages: MessageView[], entries: readonly Entry[], running: boolean): MessageView[] {
  const last = messages.at(-1);
  const [step] = lastCallEntries(entries);
  const lastCalls = step?.kind === 'step' ? callsOf(step) : [];
  if (last?.status === 'complete' && lastCalls.length > 0 && lastCalls.every((call) => call.result)) {
    last.status = running ? 'streaming' : 'interrupted';
  }
  return messages;
}

/** The same chat in the Chat Completions shape. */
export function viewConversation(entries: readonly Entry[]): object[] {
  return entries.flatMap((entry): object[] => {
    if (entry.kind === 'user') return [{ role: 'user', content: entry.text }];
    if (entry.kind === 'calls') return [];
    const calls = callsOf(entry);
    const toolCalls = calls.map(({ id, name, input }) => ({
      id,
      function: { name, arguments: JSON.stringify(input) },
    }));
    return [
      {
        role: 'assistant',
        content: textOf(entry),
        reasoning: textOf(entry, 'reasoning') || undefined,
        tool_calls: calls.length > 0 ? toolCalls : undefined,
      },
      ...calls.flatMap(({ id, result }) =>
        result ? { role: 'tool', tool_call_id: id, content: valueText(outputOf(result)) } : [],
      ),
    ];
  });
}
