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
import { awaitsPage, callsIn, errorOf, type ShownStep, stepsOf } from '../steps.ts';
import { artifactPart, callFields, carried, descriptorOf, sourcePart, verdictOf } from './messages.ts';
import type { SentPart } from './request.ts';

const START_STEP = frames({ type: 'start-step' });
const FINISH_STEP = frames({ type: 'finish-step' });

function block(type: 'text' | 'reasoning', index: number): Block {
  const id = String(index);
  return {
    open: frames({ type: `${type}-start`, id }),
    deltaStart: deltaStart({ type: `${type}-delta`, id }),
    close: frames({ type: `${type}-end`, id }),
  };
}

function aside(name: string, data: object): string {
  return frames({ type: `data-${name}`, data, transient: true });
}

function input(call: CallView, providerExecuted: boolean): string {
  return frames({ type: 'tool-input-available', toolName: call.toolName, ...callFields(call), providerExecuted });
}

function approvalRequest(call: CallView): string {
  const { toolCallId } = call;
  return frames({
    type: 'tool-approval-request',
    toolCallId,
    approvalId: toolCallId,
    approvalDescriptor: descriptorOf(call),
    reason: call.explanation,
  });
}

function output(result: ResultView): string {
  const { toolCallId, status } = result;
  if (status === 'denied') return frames({ type: 'tool-output-denied', toolCallId });
  const errorText = errorOf(result);
  const fields = { toolCallId, providerMetadata: verdictOf(result) };
  if (errorText !== undefined) return frames({ type: 'tool-output-error', errorText, ...fields });
  return frames({ type: 'tool-output-available', output: carried(result.output), ...fields });
}

/** Marks a frontend result as received. Unmarked, the client would send it again for as long as its step is the last. */
function receipt({ toolCallId, state, output = null, errorText = '', providerExecuted }: SentPart): string {
  if (providerExecuted) return '';
  const received = { type: `tool-${state}`, toolCallId, providerExecuted: true };
  if (state === 'output-available') return frames({ ...received, output: carried(output) });
  return state === 'output-error' ? frames({ ...received, errorText }) : '';
}

function finalFrames({ status, finishReason, usage, error }: Ending, hasMessage: boolean): string {
  // Metadata would make an empty message out of a turn that said nothing.
  const metadata = hasMessage ? frames({ type: 'message-metadata', messageMetadata: { status, usage } }) : '';
  if (error) return metadata + aside('error', error) + frames({ type: 'error', errorText: error.message });
  if (status === 'stopped') return metadata + frames({ type: 'abort' });
  return (
    metadata + frames({ type: 'finish', finishReason: finishReason === 'tool_calls' ? 'tool-calls' : finishReason })
  );
}

/**
 * The UI message stream. The client writes it into one message: the one that has the parts `continued`, or else a new
 * one, which is first given the answer so far. A chunk for a call that is not in that message makes the client throw.
 */
export function aiSdkEncoding(
  turn: LiveTurn,
  soFar: readonly MessageView[],
  continued?: readonly SentPart[],
): Encoding {
  const sent = new Map(continued?.flatMap((part) => (part.toolCallId ? [[part.toolCallId, part] as const] : [])));
  const inMessage = new Set(sent.keys());
  /** Frontend calls of which only `tool-input-start` has been sent. assistant-ui never runs one that it has seen as `providerExecuted`. */
  const heldBack = new Map<string, CallView>();
  let hasMessage = false;
  let hasNewStep = false;

  function startMessage(): string {
    if (hasMessage) return '';
    hasMessage = true;
    return frames({ type: 'start', messageId: continued ? undefined : (soFar[0]?.id ?? turn.messageId) });
  }

  function call(view: CallView): string {
    if (awaitsPage({ call: view }) && !inMessage.has(view.toolCallId)) {
      const { toolCallId, toolName, title } = view;
      heldBack.set(toolCallId, view);
      return frames({ type: 'tool-input-start', toolCallId, toolName, title });
    }
    return show(view, true) + (view.choices ? approvalRequest(view) : '');
  }

  function show(view: CallView, providerExecuted: boolean): string {
    heldBack.delete(view.toolCallId);
    inMessage.add(view.toolCallId);
    return input(view, providerExecuted);
  }

  function result(view: ResultView): string | undefined {
    const unshown = heldBack.get(view.toolCallId);
    if (unshown) return show(unshown, true) + output(view);
    return inMessage.has(view.toolCallId) ? output(view) : undefined;
  }

  function replay({ texts, calls, artifacts, citations = [] }: ShownStep): string {
    const said = texts.map(({ type, text }) => whole(block(type, 0), text));
    const called = calls.map((shown) => call(shown.call) + (shown.result ? result(shown.result) : ''));
    return [
      START_STEP,
      ...said,
      ...called,
      ...artifacts.map(words.artifact),
      ...citations.map(words.citation),
      FINISH_STEP,
    ].join('');
  }

  const words: Vocabulary = {
    headers: { 'x-vercel-ai-ui-message-stream': 'v1' },
    start() {
      if (continued) return startMessage();
      return soFar.length > 0 ? startMessage() + soFar.flatMap(stepsOf).map(replay).join('') : '';
    },
    startStep() {
      hasNewStep = true;
      return startMessage() + START_STEP;
    },
    finishStep: () => FINISH_STEP,
    block,
    call,
    handOver: (view) => show(view, false),
    wasHanded: (toolCallId) => sent.get(toolCallId)?.providerExecuted === false,
    result,
    artifact: (artifact) => frames(artifactPart(artifact)),
    citation: (citation) => frames(sourcePart(citation)),
    aside,
    finish(ending) {
      // A card that was answered and still waits, as when its source is down, is put to the user again.
      const unmoved = ending.cards.filter(({ toolCallId }) => sent.get(toolCallId)?.state === 'approval-responded');
      const receipts = hasNewStep ? [] : [...sent.values()].map(receipt);
      return `${[...unmoved.map(approvalRequest), ...receipts].join('')}${finalFrames(ending, hasMessage)}data: [DONE]\n\n`;
    },
  };
  return answerEncoding(turn, words, callsIn(soFar));
}
