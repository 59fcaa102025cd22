import type { LiveTurn } from '../../../../agent/turn/live-turn.ts';
import type { CallView, ResultView } from '../../../../protocol/calls.ts';
import type { MessageView } from '../../../../protocol/histories.ts';
import type { Encoding } from '../../event-stream.ts';
import {
  answerEncoding,
  type Block,
  deltaStart,
  type Ending,
  frames,
  type Vocabulary,
  whole,
} from '../answer-encoding.ts';
import { callsIn, stepsOf } from '../steps.ts';
import { callMetadata, interruptOf, resultFields, resultId } from './messages.ts';
import type { RunInput } from './request.ts';

function textBlock(messageId: string): Block {
  return {
    open: frames({ type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' }),
    deltaStart: deltaStart({ type: 'TEXT_MESSAGE_CONTENT', messageId }),
    close: frames({ type: 'TEXT_MESSAGE_END', messageId }),
  };
}

function reasoningBlock(messageId: string): Block {
  return {
    open: frames(
      { type: 'REASONING_START', messageId },
      { type: 'REASONING_MESSAGE_START', messageId, role: 'reasoning' },
    ),
    deltaStart: deltaStart({ type: 'REASONING_MESSAGE_CONTENT', messageId }),
    close: frames({ type: 'REASONING_MESSAGE_END', messageId }, { type: 'REASONING_END', messageId }),
  };
}

function outcomeOf({ status, cards, inPage }: Ending): object {
  if (cards.length > 0) return { type: 'interrupt', interrupts: cards.map(interruptOf) };
  // An answer that a limit cut short ends as cancelled, like one that was stopped.
  if (status !== 'complete' && inPage.length === 0) return { type: 'cancelled' };
  return { type: 'success', pendingToolCallIds: inPage.map(({ toolCallId }) => toolCallId) };
}

interface Opening {
  /** The client has none of the answer so far, and is given that first. */
  beginsAnswer: boolean;
  notice?: { code: string; message: string };
}

/** AG-UI events. Each step is one assistant message, and its calls belong to it. */
export function agUiEncoding(
  turn: LiveTurn,
  soFar: readonly MessageView[],
  run: RunInput,
  { beginsAnswer, notice }: Opening,
): Encoding {
  const { threadId, runId, messages } = run;
  const known = new Set(messages.flatMap(({ toolCalls }) => toolCalls?.map(({ id }) => id) ?? []));
  const resultIds = new Map(messages.map(({ toolCallId, id }) => [toolCallId, id]));
  let messageId = `${turn.messageId}-0`;
  let hasMessage = true;

  function announce(call: CallView): string {
    const { toolCallId, toolName, input } = call;
    if (known.has(toolCallId)) return '';
    known.add(toolCallId);
    hasMessage = true;
    return frames(
      {
        type: 'TOOL_CALL_START',
        toolCallId,
        toolCallName: toolName,
        parentMessageId: messageId,
        metadata: callMetadata(call),
      },
      { type: 'TOOL_CALL_ARGS', toolCallId, delta: JSON.stringify(input) },
      { type: 'TOOL_CALL_END', toolCallId },
    );
  }

  function result(view: ResultView, call: CallView | undefined): string | undefined {
    const { toolCallId } = view;
    if (!call && !known.has(toolCallId)) return undefined;
    const id = resultIds.get(toolCallId) ?? resultId(toolCallId);
    return (call ? announce(call) : '') + frames({ type: 'TOOL_CALL_RESULT', messageId: id, ...resultFields(view) });
  }

  function replay(message: MessageView): string[] {
    return stepsOf(message).flatMap(({ texts, calls, artifacts, citations = [] }, index) => {
      messageId = `${message.id}-${index + 1}`;
      const said = texts.map(({ type, text }) => (type === 'text' ? whole(textBlock(messageId), text) : ''));
      const called = calls.map((shown) => (shown.result && result(shown.result, shown.call)) ?? '');
      return [...said, ...called, ...artifacts.map(words.artifact), ...citations.map(words.citation)];
    });
  }

  const words: Vocabulary = {
    start() {
      const started = frames({ type: 'RUN_STARTED', threadId, runId, protocolVersion: '1.0' });
      const replayed = beginsAnswer ? soFar.flatMap(replay).join('') : '';
      return started + (notice ? words.aside('notice', notice) : '') + replayed;
    },
    startStep(step) {
      messageId = `${turn.messageId}-${step}`;
      hasMessage = false;
      return frames({ type: 'STEP_STARTED', stepName: `step-${step}` });
    },
    finishStep(step) {
      // The user's message must not stay the last, or the run that resumes this one would look like a retry.
      const { open, close } = textBlock(messageId);
      return (hasMessage ? '' : open + close) + frames({ type: 'STEP_FINISHED', stepName: `step-${step}` });
    },
    block(type, index) {
      if (type === 'reasoning') return reasoningBlock(`${messageId}-reasoning-${index}`);
      hasMessage = true;
      return textBlock(messageId);
    },
    // Many clients run any unanswered call that they have a handler for, so they see none before it may run.
    call: (call) => (call.target === 'backend' ? announce(call) : ''),
    handOver: announce,
    wasHanded: (toolCallId) => known.has(toolCallId),
    result,
    artifact: (content) =>
      frames({ type: 'ACTIVITY_SNAPSHOT', messageId: content.id, activityType: 'artifact', content }),
    citation: (content) =>
      frames({
        type: 'ACTIVITY_SNAPSHOT',
        messageId: `${messageId}-${content.ref}`,
        activityType: 'citation',
        content,
      }),
    aside(name, value) {
      if (name !== 'progress' || !('toolCallId' in value)) return frames({ type: 'CUSTOM', name, value });
      return frames({
        type: 'ACTIVITY_SNAPSHOT',
        messageId: `${value.toolCallId}-progress`,
        activityType: name,
        content: value,
      });
    },
    finish(ending) {
      const { error, status } = ending;
      const usage = ending.usage && [ending.usage];
      if (error) return frames({ type: 'RUN_ERROR', ...error, usage });
      return frames({ type: 'RUN_FINISHED', threadId, runId, outcome: outcomeOf(ending), usage, metadata: { status } });
    },
  };
  return answerEncoding(turn, words, callsIn(soFar));
}
