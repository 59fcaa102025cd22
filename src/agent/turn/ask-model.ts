import { type DeltaSink, ModelError } from '../../models/model.ts';
import { spendingOf } from '../../models/prices.ts';
import { tokensOf } from '../../models/usage.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Catalog } from '../../tools/catalog.ts';
import { newCall } from '../calls/call.ts';
import { recordCitations } from '../chats/citations.ts';
import { instructionsOf, type Step, type StepRecord } from '../chats/transcript.ts';
import { systemPrompt } from './prompt.ts';
import { requestReply } from './request-reply.ts';
import { spend, type Turn } from './turn.ts';

const CALL_NOT_MADE = 'The answer holds a tool call written as text. That call was not made.';

/** One step: streams the model's answer into the chat. What it said stays there, marked, if it is cut short. */
export async function askModel(turn: Turn, catalog: Catalog): Promise<{ step: Step; usedTokens: number }> {
  const { chat, tally, limits, emit } = turn;
  const record: StepRecord = { at: Date.now() };
  const step: Step = { kind: 'step', messageId: turn.messageId, status: 'streaming', parts: [], record };
  if (!turn.thinking) step.hidesReasoning = true;
  const begin = () => {
    if (!tally.started) emit({ type: 'message.start' });
    tally.started = true;
    record.firstTokenMs ??= Date.now() - record.at;
    const instructions = systemPrompt(turn, catalog);
    if (instructions !== instructionsOf(chat.entries)) record.instructions = instructions;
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
    if (type === 'text' && chat.memory.citable && delta.includes(']')) {
      for (const citation of recordCitations(chat, step, delta.length)) emit({ type: 'citation', ...citation });
    }
    emit({ type: type === 'text' ? 'text.delta' : 'reasoning.delta', delta });
  };

  const { parts, finish, usage, model, hasUnmadeCall } = await requestReply(turn, catalog, onDelta);
  if (step.parts.length === 0) begin();
  step.model = model.id;
  step.status = finish === 'length' ? 'length' : 'complete';
  step.parts = parts.map((part) => (part.type === 'call' ? newCall(part) : part));
  chat.touch(step);
  if (hasUnmadeCall) emit({ type: 'notice', code: 'call_not_made', message: CALL_NOT_MADE });

  const spending = spendingOf(model, usage);
  spend(turn, spending);
  Object.assign(record, usage, { costUsd: spending.costUsd, durationMs: Date.now() - record.at });
  tally.model = model;
  tally.steps += 1;
  return { step, usedTokens: tokensOf(usage) };
}

export function contextUsage({ tally, models }: Turn, usedTokens: number): TurnEvent {
  const maxTokens = (tally.model ?? models[0]).contextTokens;
  const percent = Math.min(100, Math.round((usedTokens / maxTokens) * 1000) / 10);
  return { type: 'context.usage', usedTokens, maxTokens, percent };
}
