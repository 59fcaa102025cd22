import { TurnpikeError } from '../../errors.ts';
import type { Json } from '../../json.ts';
import type { PlainMessage, TurnRequest } from '../../turn/request.ts';

const FILE_TYPES = new Set(['file', 'image', 'audio', 'video', 'document', 'binary']);
const FILE_NOTE = '[A file was attached here. The assistant cannot read it.]';

interface Part {
  type: string;
  text?: string;
}

/** A message of the transcript that AI SDK and AG-UI clients send with every request. */
export interface SentMessage {
  id?: string;
  role: string;
  parts: readonly Part[];
}

export function refuseFiles({ parts }: { parts: readonly { type?: Json }[] }): void {
  const file = parts.find(({ type }) => typeof type === 'string' && FILE_TYPES.has(type));
  if (!file) return;
  throw new TurnpikeError(
    'invalid_request',
    `The message has a part of type "${file.type}", and files are not supported yet. Send it again with text alone.`,
  );
}

/** A refused message stays in its client's transcript, so a file in an earlier one is noted, not refused again. */
export function textOf({ parts }: SentMessage): string {
  return parts
    .flatMap(({ type, text = '' }) => (type === 'text' ? text : FILE_TYPES.has(type) ? FILE_NOTE : []))
    .join('\n')
    .trim();
}

function plain(message: SentMessage): PlainMessage[] {
  const { id, role } = message;
  if (role !== 'user' && role !== 'assistant') return [];
  const text = textOf(message);
  return text ? [{ id, role, text }] : [];
}

/** The input is the last message if it is the user's. Instructions are the host's to give, never a browser's. */
export function readInput(transcript: readonly SentMessage[]): Pick<TurnRequest, 'message' | 'earlier'> {
  const messages = transcript.filter(({ role }) => role !== 'system' && role !== 'developer');
  const last = messages.pop();
  if (last?.role !== 'user') return {};
  refuseFiles(last);
  const text = textOf(last);
  if (!text) throw new TurnpikeError('invalid_request', 'The last message has no text. Write something first.');
  return { message: { id: last.id, text }, earlier: messages.flatMap(plain) };
}

/** A frontend call that went wrong, as the turn takes it. */
export function pageFailure(error: string, status: unknown): Json {
  return { success: false, error, ...(status === 'unknown' && { outcome: 'unknown' }) };
}
