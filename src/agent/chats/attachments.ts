import { type AttachedImage, type Attachment, isImage, type NewAttachment } from '../../files/attachment.ts';
import { type DocumentLimit, fitDocuments } from '../../files/fit.ts';
import type { Db } from '../../infra/store/store.ts';
import type { ModelImage } from '../../models/model.ts';
import type { Emit } from '../../protocol/events.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { entriesOf } from './rows.ts';
import type { Entry, UserEntry } from './transcript.ts';

/** An image is sent with its own message and the next three. After that, a turn no longer pays for it. */
const IMAGE_MESSAGES = 4;
/** Claude takes only small images once a request has more than 20, and Gemini no request over 20 MB. */
const MAX_IMAGES = 20;
const MAX_IMAGE_BYTES = 12 * 1024 ** 2;

export type ImageData = ReadonlyMap<Attachment, ModelImage>;

/** Stores new images, and emits a notice for each document that is cut. Returns the attachments as a message keeps them. */
export async function keepAttachments(
  db: Db,
  chatKey: string,
  sent: NewAttachment[],
  room: DocumentLimit,
  emit: Emit,
): Promise<Attachment[]> {
  const files = fitDocuments(sent, room);
  for (const { id, name, data, truncated, gaps } of files) {
    const lacks = [truncated && 'It is too long, so the assistant sees only its start.', gaps].filter(Boolean);
    if (lacks.length > 0) emit({ type: 'notice', code: 'attachment_cut', message: `${name}: ${lacks.join(' ')}` });
    if (!data) continue;
    await db
      .insertInto('images')
      .values({ chat_key: chatKey, id, data })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  return files.map(({ data, gaps, ...file }) => file);
}

/** The images that the model is still shown, newest first. */
function recentImages(window: readonly Entry[]): AttachedImage[] {
  const messages = window.filter((entry) => entry.kind === 'user').slice(-IMAGE_MESSAGES);
  const images = messages.flatMap(({ attachments = [] }) => attachments.filter(isImage)).reverse();
  let total = 0;
  return images.slice(0, MAX_IMAGES).filter(({ bytes }) => {
    total += bytes;
    return total <= MAX_IMAGE_BYTES;
  });
}

export async function readRecentImages(db: Db, chat: { key: string; window: Entry[] }): Promise<ImageData> {
  const images = recentImages(chat.window);
  if (images.length === 0) return new Map();
  const ids = images.map(({ id }) => id);
  const rows = await db
    .selectFrom('images')
    .select(['id', 'data'])
    .where('chat_key', '=', chat.key)
    .where('id', 'in', ids)
    .execute();
  return new Map(
    rows.flatMap(({ id, data }) =>
      images.filter((image) => image.id === id).map((image) => [image, { mediaType: image.mediaType, data }] as const),
    ),
  );
}

/** What a stored message of this visitor's has attached. */
export async function attachmentsOf(
  db: Db,
  visitor: VisitorRef,
  chatId: string,
  messageId: string,
): Promise<Attachment[]> {
  const row = await entriesOf(db, visitor, chatId)
    .select('body')
    .where('user_message_id', '=', messageId)
    .executeTakeFirst();
  return (row && (JSON.parse(row.body) as UserEntry).attachments) ?? [];
}
