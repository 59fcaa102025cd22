import { type AttachedImage, type Attachment, imagesOf, isImage, type NewAttachment } from '../../files/attachment.ts';
import { type DocumentLimit, fitDocuments, fitPages, sampleRows } from '../../files/fit.ts';
import { MAX_IMAGE_BYTES, MAX_IMAGES } from '../../files/images.ts';
import { sizeText } from '../../files/problem.ts';
import { isDocumentId } from '../../files/reading.ts';
import type { Db } from '../../infra/store/store.ts';
import type { ModelImage } from '../../models/model.ts';
import type { Emit } from '../../protocol/events.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { keepDocument, readPart } from './documents.ts';
import { entriesOf } from './rows.ts';
import { type Entry, filesIn, type UserEntry } from './transcript.ts';

/** An image is sent with its own message and the next three. After that, a turn no longer pays for it. */
const IMAGE_MESSAGES = 4;

export const CUT_NOTE = 'It is too long, so the assistant sees only its start.';

export type ImageData = ReadonlyMap<Attachment, ModelImage>;

interface Destination extends DocumentLimit {
  chatKey: string;
  visitor: VisitorRef;
  keptBytes: number;
  /** Whether the model can read whole tables with a script. */
  hasScripts: boolean;
}

async function store(db: Db, { data, ...file }: NewAttachment, to: Destination): Promise<Attachment> {
  const { chatKey, visitor, keptBytes } = to;
  if (data) {
    await db
      .insertInto('images')
      .values({ chat_key: chatKey, id: file.id, data })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  if (isImage(file) || !isDocumentId(file.id)) return file;
  if (await keepDocument(db, visitor, { chatKey, id: file.id, keptBytes })) return file;
  const full = `This chat's files are at their limit of ${sizeText(keptBytes)}, so no rows, scanned pages or further text of this one were kept. Attach it in a new chat.`;
  return { ...file, pages: undefined, partlyStored: true, gaps: [...new Set(file.gaps).add(full)] };
}

/** Stores a message's files with its chat, and tells the visitor what the model will not get. */
export async function keepAttachments(
  db: Db,
  sent: NewAttachment[],
  to: Destination,
  emit: Emit,
): Promise<Attachment[]> {
  const stored: Attachment[] = [];
  for (const file of sent) stored.push(await store(db, file, to));
  const files = fitPages(fitDocuments(to.hasScripts ? stored.map(sampleRows) : stored, to), to);
  for (const file of files) {
    const lacks = isImage(file) ? [] : [...(file.truncated ? [CUT_NOTE] : []), ...(file.gaps ?? [])];
    if (lacks.length > 0) emit({ type: 'notice', code: 'attachment_cut', message: `${file.name}: ${lacks.join(' ')}` });
  }
  return files;
}

/** The images that the model is still shown, newest first. */
function recentImages(window: readonly Entry[]): AttachedImage[] {
  const first = window.filter((entry) => entry.kind === 'user').at(-IMAGE_MESSAGES);
  const recent = window.slice(first ? window.indexOf(first) : 0).filter((entry) => entry.kind !== 'calls');
  const images = recent.flatMap(filesIn).flatMap(imagesOf).reverse();
  let total = 0;
  return images.slice(0, MAX_IMAGES).filter(({ bytes }) => {
    total += bytes;
    return total <= MAX_IMAGE_BYTES;
  });
}

export async function readRecentImages(db: Db, chat: { key: string; window: Entry[] }): Promise<ImageData> {
  const shown = new Map<Attachment, ModelImage>();
  for (const image of recentImages(chat.window)) {
    const { id, name, mediaType } = image;
    const attached = db.selectFrom('images').select('data').where('chat_key', '=', chat.key).where('id', '=', id);
    const data = isDocumentId(id)
      ? (await readPart(db, chat.key, id, name))?.toString()
      : (await attached.executeTakeFirst())?.data;
    if (data) shown.set(image, { mediaType, data });
  }
  return shown;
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
