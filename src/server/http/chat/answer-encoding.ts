import type { LiveTurn } from '../../../agent/turn/live-turn.ts';
import type { ArtifactView } from '../../../protocol/artifacts.ts';
import type { CallView, ResultView } from '../../../protocol/calls.ts';
import type { Citation } from '../../../protocol/citations.ts';
import type { FinishReason, TokenUsage, TurnEvent } from '../../../protocol/events.ts';
import type { MessageView } from '../../../protocol/histories.ts';
import type { Encoding } from '../event-stream.ts';
import { awaitsPage, closedInClient, isCard, lostWithPage, type ShownCall } from './steps.ts';

/** A run of text or reasoning. Each delta's frame is `deltaStart`, the delta as JSON, and a closing brace. */
export interface Block {
  open: string;
  deltaStart: string;
  close: string;
}

/** The events that a client may show, but that are not part of the answer. */
type Aside = 'progress' | 'notice' | 'context-usage' | 'max-steps' | 'title' | 'closed-call';

export interface Ending {
  status: NonNullable<MessageView['status']>;
  finishReason: FinishReason;
  usage?: { inputTokens: number; outputTokens: number; totalTokens: number; cachedInputTokens?: number };
  error?: { code: string; message: string };
  /** Every card that waits, whichever turn opened it. */
  cards: CallView[];
  /** Frontend calls that await their results, those just handed over among them. */
  inPage: CallView[];
}

/** How one protocol encodes the parts of an answer. Each returns whole SSE frames, or nothing. */
export interface Vocabulary extends Pick<Encoding, 'headers' | 'start'> {
  startStep(step: number): string;
  finishStep(step: number): string;
  block(type: 'text' | 'reasoning', index: number): Block;
  /** Shows a call or its card, in a way that does not make the page run it. */
  call(call: CallView): string;
  handOver(call: CallView): string;
  /** Whether this client was handed the call by an earlier turn. */
  wasHanded(toolCallId: string): boolean;
  /** Undefined if the client has no place for the result. */
  result(result: ResultView, call: CallView | undefined): string | undefined;
  artifact(artifact: ArtifactView): string;
  citation(citation: Citation): string;
  aside(name: Aside, data: object): string;
  finish(ending: Ending): string;
}

export function frames(...events: object[]): string {
  return events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
}

export function deltaStart(fields: object): string {
  return `data: ${JSON.stringify(fields).slice(0, -1)},"delta":`;
}

export function whole(block: Block, text: string): string {
  return `${block.open}${block.deltaStart}${JSON.stringify(text)}}\n\n${block.close}`;
}

/** Several tabs can read one turn, and only one of them may run its frontend calls. */
const pageOfTurn = new WeakMap<LiveTurn, Vocabulary>();

/**
 * For protocols whose clients want steps and texts opened and closed, and to be told at the end what the turn waits
 * for. `earlier` are the calls that other turns have made for the same answer.
 */
export function answerEncoding(turn: LiveTurn, words: Vocabulary, earlier: readonly ShownCall[]): Encoding {
  const calls = new Map(earlier.map((shown) => [shown.call.toolCallId, shown]));
  const announced = new Set<string>();
  const ending: Ending = { status: 'complete', finishReason: 'error', cards: [], inPage: [] };
  let steps = 0;
  let modelHasFinished = false;
  let blocks = 0;
  let block: Block | undefined;
  let blockType: 'text.delta' | 'reasoning.delta' | undefined;

  function closeBlock(): string {
    const close = block?.close ?? '';
    block = blockType = undefined;
    return close;
  }

  const closeStep = () => closeBlock() + (steps > 0 ? words.finishStep(steps) : '');

  function nextStep(): string {
    const close = closeStep();
    steps += 1;
    modelHasFinished = false;
    return close + words.startStep(steps);
  }

  function encodeResult(result: ResultView): string {
    const call = calls.get(result.toolCallId)?.call;
    if (call) calls.set(call.toolCallId, { call, result });
    return words.result(result, call) ?? words.aside('closed-call', result);
  }

  function encode(event: TurnEvent): string {
    switch (event.type) {
      case 'text.delta':
      case 'reasoning.delta': {
        let before = '';
        if (!block || blockType !== event.type) {
          before = modelHasFinished ? nextStep() : closeBlock();
          blockType = event.type;
          block = words.block(blockType === 'text.delta' ? 'text' : 'reasoning', ++blocks);
          before += block.open;
        }
        return `${before}${block.deltaStart}${JSON.stringify(event.delta)}}\n\n`;
      }
      case 'message.start':
        return nextStep();
      case 'tool.call': {
        const { type, ...call } = event;
        const before = modelHasFinished && !announced.has(call.toolCallId) ? nextStep() : closeBlock();
        announced.add(call.toolCallId);
        calls.set(call.toolCallId, { call });
        return before + words.call(call);
      }
      case 'tool.result':
        return encodeResult(withoutType(event));
      case 'context.usage':
        modelHasFinished = true;
        return closeBlock() + words.aside('context-usage', withoutType(event));
      case 'tool.progress':
        return words.aside('progress', withoutType(event));
      // These formats cannot answer a server's question. They see one only when they rejoin another client's turn.
      case 'question.open':
      case 'question.closed':
        return '';
      case 'artifact':
        return words.artifact(withoutType(event));
      case 'citation':
        return words.citation(withoutType(event));
      case 'notice':
        return words.aside('notice', withoutType(event));
      case 'chat.title':
        return words.aside('title', withoutType(event));
      case 'max_steps':
        ending.status = 'max_steps';
        return words.aside('max-steps', withoutType(event));
      // Clients read nothing past an error or a finish, so both wait for the end.
      case 'error':
        ending.status = 'interrupted';
        ending.error = withoutType(event);
        return '';
      case 'message.end':
        ending.finishReason = event.finishReason;
        ending.usage = event.usage && renamed(event.usage);
        if (event.stopped) ending.status = 'stopped';
        else if (event.finishReason === 'length') ending.status = 'length';
        return '';
    }
  }

  /** Frontend calls are handed over last. A turn that has ended cannot be rejoined, so no replay runs one again. */
  function settleWithPage({ call }: ShownCall): string {
    if (!announced.has(call.toolCallId)) {
      if (!words.wasHanded(call.toolCallId)) return encodeResult(lostWithPage(call).result);
      ending.inPage.push(call);
      return '';
    }
    if (ending.error || ending.status === 'stopped') {
      return encodeResult(closedInClient(call, 'not_run', 'This call was not run. The turn ended first.').result);
    }
    if ((pageOfTurn.get(turn) ?? words) !== words) return encodeResult(lostWithPage(call).result);
    pageOfTurn.set(turn, words);
    ending.inPage.push(call);
    return words.handOver(call);
  }

  function end(): string {
    const all = [...calls.values()];
    ending.cards = all.filter(isCard).map(({ call }) => call);
    return closeBlock() + all.filter(awaitsPage).map(settleWithPage).join('') + closeStep() + words.finish(ending);
  }

  return { headers: words.headers, start: words.start, encode, end };
}

function withoutType<Event extends TurnEvent>({ type, ...rest }: Event): Omit<Event, 'type'> {
  return rest;
}

function renamed({ promptTokens, completionTokens, totalTokens, cachedTokens }: TokenUsage): Ending['usage'] {
  return { inputTokens: promptTokens, outputTokens: completionTokens, totalTokens, cachedInputTokens: cachedTokens };
}
