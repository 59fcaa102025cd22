import type { Call, Step } from '../chats/transcript.ts';
import { newId } from '../ids.ts';
import { runStep } from '../models/failover.ts';
import { type CallPart, type DeltaSink, type Model, ModelError, type ModelReply } from '../models/model.ts';
import { oneLine } from '../text.ts';
import type { Catalog } from '../tools/catalog.ts';
import type { TurnEvent } from './events.ts';
import { modelMessages, systemPrompt } from './prompt.ts';
import type { Turn } from './turn.ts';
import { fitWindow, shrinkWindow } from './window.ts';

/** Providers scale an image down to at most about 1,600 tokens. */
const IMAGE_AS_TEXT_BYTES = 4_800;

const TRIMMED: TurnEvent = {
  type: 'notice',
  code: 'history_trimmed',
  message: 'This chat has grown long, so the assistant no longer sees its oldest messages.',
};

/** One step: streams the model's answer into the chat. What it said stays there, marked, if it is cut short. */
export async function askModel(turn: Turn, catalog: Catalog): Promise<{ step: Step; usedTokens: number }> {
  const { chat, tally, limits, emit } = turn;
  const step: Step = { kind: 'step', messageId: turn.messageId, status: 'streaming', parts: [] };
  if (!turn.thinking) step.hidesReasoning = true;
  const begin = () => {
    if (!tally.started) emit({ type: 'message.start' });
    tally.started = true;
    chat.append(step);
  };

  const onDelta: DeltaSink = (type, delta) => {
    tally.answerChars += delta.length;
    if (tally.answerChars > limits.answerChars) {
      throw new ModelError('llm_error', `The answer passed the limit of ${limits.answerChars} characters.`);
    }
    const last = step.parts[step.parts.length - 1];
    if (!last) begin();
    if (last?.type === type) last.text += delta;
    else step.parts.push({ type, text: delta });
    chat.touch(step);
    emit({ type: type === 'text' ? 'text.delta' : 'reasoning.delta', delta });
  };

  const { parts, finish, usage, model } = await requestReply(turn, catalog, onDelta, () => step.parts.length > 0);
  if (step.parts.length === 0) begin();
  step.model = model.id;
  step.status = finish === 'length' ? 'length' : 'complete';
  step.parts = parts.map((part) => (part.type === 'call' ? newCall(part) : part));
  chat.touch(step);

  const usedTokens = usage.promptTokens + usage.completionTokens;
  chat.spend(usedTokens);
  tally.model = model;
  tally.steps += 1;
  tally.promptTokens += usage.promptTokens;
  tally.completionTokens += usage.completionTokens;
  tally.cachedTokens += usage.cachedTokens;
  return { step, usedTokens };
}

function newCall(part: CallPart): Call {
  return { ...part, id: newId('call'), title: oneLine(part.name, 64), readOnly: false, state: 'new' };
}

async function requestReply(
  turn: Turn,
  catalog: Catalog,
  onDelta: DeltaSink,
  hasSpoken: () => boolean,
): Promise<ModelReply & { model: Model }> {
  const { chat, emit, limits, log, signal, thinking } = turn;
  const first = turn.tally.model ?? turn.models[0];
  const models = [first, ...turn.models.filter((model) => model !== first)];
  const instructions = systemPrompt(turn.instructions, catalog.instructions);
  const tools = catalog.offered();
  const onSwitch = (from: Model, to: Model) =>
    emit({
      type: 'notice',
      code: 'model_switched',
      message: `${from.label} could not answer, so ${to.label} takes over.`,
    });
  const onImagesLeftOut = (message: string) => {
    if (!turn.tally.toldOfImages) emit({ type: 'notice', code: 'images_left_out', message });
    turn.tally.toldOfImages = true;
  };

  const imageBytes = turn.images.size * IMAGE_AS_TEXT_BYTES;
  const fixedBytes = tools.reduce((sum, tool) => sum + tool.bytes, Buffer.byteLength(instructions) + imageBytes);
  let trimmed = fitWindow(chat, first.contextTokens, fixedBytes);
  if (trimmed) emit(TRIMMED);
  for (;;) {
    const request = {
      instructions,
      messages: modelMessages(chat.window, turn.images),
      tools,
      thinking,
      cacheKey: chat.key,
      signal,
    };
    try {
      return await runStep(models, request, { onDelta, onSwitch, onImagesLeftOut, limits, log });
    } catch (error) {
      const overflowed = error instanceof ModelError && error.code === 'context_overflow' && !hasSpoken();
      if (!overflowed || !shrinkWindow(chat, 0.5)) throw error;
      if (!trimmed) emit(TRIMMED);
      trimmed = true;
    }
  }
}

export function contextUsage({ tally, models }: Turn, usedTokens: number): TurnEvent {
  const maxTokens = (tally.model ?? models[0]).contextTokens;
  const percent = Math.min(100, Math.round((usedTokens / maxTokens) * 1000) / 10);
  return { type: 'context.usage', usedTokens, maxTokens, percent };
}
