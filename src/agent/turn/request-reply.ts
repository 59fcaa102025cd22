import { runStep } from '../../models/failover.ts';
import { type DeltaSink, type Model, ModelError, type ModelReply } from '../../models/model.ts';
import { visitorKey } from '../../protocol/visitor.ts';
import type { Catalog } from '../../tools/catalog.ts';
import type { Entry } from '../chats/transcript.ts';
import { modelMessages, systemPrompt } from './prompt.ts';
import { spend, type Turn } from './turn.ts';
import { BYTES_PER_TOKEN, bytesOf, shortenResults } from './window.ts';

/** The rest of the context is left for the answer. */
const PROMPT_SHARE = 0.85;
/** Providers scale an image down to at most about 1,600 tokens. */
const IMAGE_AS_TEXT_BYTES = 4_800;
/** After an overflow, the next request is this much of the last. */
const RETRY_SHARE = 0.6;

/** Sends the chat to the first model that answers, made to fit, and smaller again if the provider says it does not. */
export async function requestReply(
  turn: Turn,
  catalog: Catalog,
  onDelta: DeltaSink,
  compactTo: (room: number) => Promise<void>,
): Promise<ModelReply & { model: Model }> {
  const { chat, tally, emit, limits, log, signal, thinking } = turn;
  const first = tally.model ?? turn.models[0];
  const models = [first, ...turn.models.filter((model) => model !== first)];
  const instructions = systemPrompt(turn.instructions, catalog.instructions);
  const tools = catalog.offered();
  const onSwitch = (from: Model, to: Model) => {
    const message = `${from.label} could not answer, so ${to.label} takes over.`;
    emit({ type: 'notice', code: 'model_switched', message });
  };
  const onImagesLeftOut = (message: string) => {
    if (!tally.toldOfImages) emit({ type: 'notice', code: 'images_left_out', message });
    tally.toldOfImages = true;
  };

  const imageBytes = turn.images.size * IMAGE_AS_TEXT_BYTES;
  const fixedBytes = tools.reduce((sum, tool) => sum + tool.bytes, Buffer.byteLength(instructions) + imageBytes);
  const summaryBytes = () => Buffer.byteLength(chat.memory.summary ?? '');
  const charsBefore = tally.answerChars;
  let room = tally.room ?? first.contextTokens * BYTES_PER_TOKEN * PROMPT_SHARE - fixedBytes;
  let overflow: { error: ModelError; bytes: number } | undefined;
  for (;;) {
    let entries: readonly Entry[] = chat.window;
    let bytes = bytesOf(entries) + summaryBytes();
    if (bytes > room) {
      await compactTo(room);
      entries = shortenResults(chat.window, room - summaryBytes());
      bytes = bytesOf(entries) + summaryBytes();
    }
    if (overflow && bytes >= overflow.bytes) throw overflow.error;

    const messages = modelMessages(entries, turn.images, chat.memory.summary);
    // OpenAI shares a cache only within a key: a visitor's chats share their tools, and nobody can probe another's.
    const cacheKey = visitorKey(turn.visitor);
    const request = { instructions, messages, tools, thinking, cacheKey, chatKey: chat.key, signal };
    try {
      return await runStep(models, request, { onDelta, onSwitch, onImagesLeftOut, limits, log });
    } catch (error) {
      const spokenChars = tally.answerChars - charsBefore;
      // A step that is cut short reports no usage, but the provider bills it.
      if (spokenChars > 0 || signal.aborted) spend(turn, estimate(fixedBytes + bytes, spokenChars));
      if (!(error instanceof ModelError) || error.code !== 'context_overflow' || spokenChars > 0) throw error;
      overflow = { error, bytes };
      room = bytes * RETRY_SHARE;
      tally.room = room;
    }
  }
}

function estimate(promptBytes: number, answerChars: number): ModelReply['usage'] {
  return { promptTokens: Math.ceil(promptBytes / 4), completionTokens: Math.ceil(answerChars / 4), cachedTokens: 0 };
}
