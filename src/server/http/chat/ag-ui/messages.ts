import { valueText } from '../../../../agent/calls/result.ts';
import type { CallView, ResultView } from '../../../../protocol/calls.ts';
import type { MessagePart } from '../../../../protocol/histories.ts';
import { afterReload, errorOf, type ShownCall, type ShownStep, stepsOf } from '../steps.ts';
import type { StoredChat } from '../stored-chat.ts';

export function callMetadata({ title, source, target, parentCallId }: CallView): object {
  return { title, source, target, parentCallId };
}

export function resultFields({ toolCallId, status, output, view }: ResultView) {
  return { role: 'tool', toolCallId, content: valueText(output), metadata: { status, view } };
}

export const resultId = (toolCallId: string): string => `${toolCallId}-result`;

/** A card. It holds the whole call, since a frontend call is kept out of the messages until it may run. */
export function interruptOf(call: CallView): object {
  const { toolCallId, toolName, input, reason, explanation, summary, details = [], choices, expiresAt } = call;
  return {
    id: toolCallId,
    reason: 'tool_call',
    message: [summary ?? [], details, explanation].flat().join('\n'),
    toolCallId,
    expiresAt,
    responseSchema: {
      type: 'object',
      properties: { decision: { type: 'string', enum: choices } },
      required: ['decision'],
      additionalProperties: false,
    },
    metadata: { toolName, input, ...callMetadata(call), reason, choices },
  };
}

function toolCall({ call }: ShownCall): object {
  const { toolCallId: id, toolName: name, input } = call;
  return { id, type: 'function', function: { name, arguments: JSON.stringify(input) }, metadata: callMetadata(call) };
}

function stepMessages(id: string, { texts, calls, artifacts, citations = [] }: ShownStep, running: boolean): object[] {
  const joined = (wanted: string) => texts.map(({ type, text }) => (type === wanted ? text : '')).join('');
  const reasoning = joined('reasoning');
  const shown = calls
    .map((call) => afterReload(call, running))
    .filter(({ call, result }) => result || call.target === 'backend');
  return [
    ...(reasoning ? [{ id: `${id}-reasoning`, role: 'reasoning', content: reasoning }] : []),
    { id, role: 'assistant', content: joined('text'), toolCalls: shown.length > 0 ? shown.map(toolCall) : undefined },
    ...shown.flatMap(({ result }) =>
      result ? { id: resultId(result.toolCallId), ...resultFields(result), error: errorOf(result) } : [],
    ),
    ...artifacts.map((content) => ({ id: content.id, role: 'activity', activityType: 'artifact', content })),
    ...citations.map((content) => ({
      id: `${id}-${content.ref}`,
      role: 'activity',
      activityType: 'citation',
      content,
    })),
  ];
}

function userPart(part: MessagePart): object {
  if (part.type !== 'file') return part;
  const { id, name, mediaType } = part;
  return {
    type: mediaType.startsWith('image/') ? 'image' : 'document',
    source: { type: 'file', value: id, provider: 'turnpike', mimeType: mediaType },
    metadata: { filename: name },
  };
}

export function agUiMessages({ messages, running }: StoredChat): object[] {
  return messages.flatMap((message) => {
    const { id, role, content, parts } = message;
    const hasFiles = parts.some(({ type }) => type === 'file');
    if (role === 'user') return { id, role, content: hasFiles ? parts.map(userPart) : content };
    return stepsOf(message).flatMap((step, index) => stepMessages(`${id}-${index + 1}`, step, running));
  });
}
