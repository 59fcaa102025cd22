import type { Attachment, NewAttachment } from '../../files/attachment.ts';
import type { Json } from '../../util/json.ts';
import { shapeOfValue } from '../../util/shape.ts';
import { type CallResult, okResult } from '../calls/result.ts';
import type { CallScope } from '../calls/scope.ts';
import { type ImageData, keepAttachments, readRecentImages } from '../chats/attachments.ts';
import { keepWholeValue } from '../chats/whole-values.ts';
import { keepView } from '../views/stored-view.ts';
import { readResultMedia } from './result-media.ts';
import type { TurnServices } from './services.ts';
import type { Turn } from './turn.ts';

export interface ChatStorage
  extends Pick<CallScope, 'keepResult' | 'keepMedia' | 'keepView'>,
    Pick<Turn, 'readImages'> {
  keepFiles(files: NewAttachment[], maxChars?: number): Promise<Attachment[]>;
}

/** Keeps what is too large for a chat's entries: files, images, long results and the data of views. */
export function chatStorage(
  { store: { db }, settings, reader }: TurnServices,
  { chat, visitor, models, signal, emit }: Pick<Turn, 'chat' | 'visitor' | 'models' | 'signal' | 'emit'>,
): ChatStorage {
  const { limits, scripts, views } = settings;
  const forValues = { chatKey: chat.key, keptBytes: limits.scripts.keptBytes };
  let images: Promise<ImageData> | undefined;

  function keepFiles(files: NewAttachment[], chars = limits.files.chars): Promise<Attachment[]> {
    images = undefined;
    const reading = { chars, contextTokens: models[0].contextTokens, hasScripts: scripts && !visitor.onlyApp };
    return keepAttachments(db, files, { ...limits.files, ...reading, chatKey: chat.key, visitor }, emit);
  }

  // Not `async`: a waiting function holds its arguments, and many whole values would fill the heap.
  function keepResult(id: string, whole: Json, maxChars: number): Promise<CallResult> {
    const result = okResult(whole, maxChars);
    if (!scripts || result.status !== 'ok' || !result.cutFrom) return Promise.resolve(result);
    const json = Buffer.from(JSON.stringify(whole));
    const shape = shapeOfValue(whole);
    // The call has run, so a failure to store the rest must not lose its start.
    return keepWholeValue(db, visitor, { ...forValues, id, json })
      .catch(() => false)
      .then((kept) => (kept ? { ...result, shape } : result));
  }

  return {
    keepFiles,
    keepResult,
    keepMedia: async (media, maxChars) =>
      keepFiles(await readResultMedia(media, { db, reader, visitor, signal, maxChars }), maxChars),
    keepView: views.enabled ? (resolved, result) => keepView(db, visitor, forValues, resolved, result) : undefined,
    readImages: () => (images ??= readRecentImages(db, chat)),
  };
}
