import type { ArtifactView } from '../../../../protocol/artifacts.ts';
import type { CallView, ResultView } from '../../../../protocol/calls.ts';
import type { Citation } from '../../../../protocol/citations.ts';
import type { MessagePart, MessageView } from '../../../../protocol/histories.ts';
import { type Json, MAX_JSON_DEPTH, nestsDeeperThan } from '../../../../util/json.ts';
import { afterReload, errorOf, isCard, type ShownCall, stepsOf } from '../steps.ts';
import type { StoredChat } from '../stored-chat.ts';

/** The scheme of a file part that names a stored file. No browser would fetch it. */
export const STORED_FILE = 'turnpike-file:';

/** The levels that a request puts around a part's input or output. */
const ENVELOPE_DEPTH = 5;
const PROTOTYPE_KEY = /"__proto__":|"constructor":\{/;

/** A value that the client's parser would throw at, or that could not be sent back in a transcript, goes as text. */
export function carried(value: Json): Json {
  const text = JSON.stringify(value);
  return PROTOTYPE_KEY.test(text) || nestsDeeperThan(value, MAX_JSON_DEPTH - ENVELOPE_DEPTH) ? text : value;
}

/** `providerExecuted` keeps a call from `onToolCall`, and from the helper that sends frontend results. */
export function callFields({ toolCallId, title, input, source, target, parentCallId }: CallView) {
  const toolMetadata = { source, target, parentCallId };
  return { toolCallId, title, input: carried(input), toolMetadata, providerExecuted: true };
}

export const artifactPart = (data: ArtifactView): object => ({ type: 'data-artifact', id: data.id, data });

/** An article without a URL is a document. */
export function sourcePart({ ref: sourceId, title, url }: Citation): object {
  return url
    ? { type: 'source-url', sourceId, url, title }
    : { type: 'source-document', sourceId, mediaType: 'text/markdown', title };
}

export function descriptorOf({
  source,
  reason,
  explanation,
  summary,
  labels,
  details,
  choices,
  expiresAt,
  untrustedText,
}: CallView): object {
  return { source, reason, explanation, summary, labels, details, choices, expiresAt, untrustedText };
}

export function verdictOf({ status, view }: ResultView): object {
  return { turnpike: { status, view } };
}

function toolPart(shown: ShownCall): object {
  const { call, result } = shown;
  const id = call.toolCallId;
  const part = { type: `tool-${call.toolName}`, ...callFields(call) };
  if (isCard(shown)) {
    const approval = { id, descriptor: descriptorOf(call), requestReason: call.explanation };
    return { ...part, state: 'approval-requested', approval };
  }
  if (!result) return { ...part, state: 'input-available' };
  if (result.status === 'denied') return { ...part, state: 'output-denied', approval: { id, approved: false } };
  const errorText = errorOf(result);
  return {
    ...part,
    ...(errorText === undefined
      ? { state: 'output-available', output: carried(result.output) }
      : { state: 'output-error', errorText }),
    resultProviderMetadata: verdictOf(result),
    approval: call.decision && { id, approved: true },
  };
}

function answerParts(message: MessageView, running: boolean): object[] {
  return stepsOf(message).flatMap(({ texts, calls, artifacts, citations = [] }) => [
    { type: 'step-start' },
    ...texts.map((text) => ({ ...text, state: 'done' })),
    ...calls.map((shown) => toolPart(afterReload(shown, running))),
    ...artifacts.map(artifactPart),
    ...citations.map(sourcePart),
  ]);
}

function userPart(part: MessagePart): object {
  if (part.type !== 'file') return part;
  return { type: 'file', filename: part.name, mediaType: part.mediaType, url: STORED_FILE + part.id };
}

interface UiMessage {
  id: string;
  role: MessageView['role'];
  parts: object[];
  metadata?: { status: MessageView['status'] };
}

/** As in `useChat`, an answer is one message however many requests it took, under the id that it began with. */
export function uiMessages({ messages, running }: StoredChat): UiMessage[] {
  const merged: UiMessage[] = [];
  for (const message of messages) {
    const { id, role, parts, status } = message;
    const last = merged.at(-1);
    if (role === 'user') merged.push({ id, role, parts: parts.map(userPart) });
    else if (last?.role === 'assistant') {
      last.parts.push(...answerParts(message, running));
      last.metadata = { status };
    } else merged.push({ id, role, parts: answerParts(message, running), metadata: { status } });
  }
  return merged;
}
