import type { PlainMessage } from '../../../agent/turn/request.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import type { Json } from '../../../util/json.ts';
import type { SentFile } from './attachments.ts';
import type { ChatRequest } from './request.ts';

const FILE_NOTE = '[A file was attached here. The assistant cannot read it.]';

interface Part {
  type: string;
  text?: string;
  file?: SentFile;
}

/** A message of the transcript that AI SDK and AG-UI clients send with every request. */
export interface SentMessage {
  id?: string;
  role: string;
  parts: readonly Part[];
}

/** A file in an earlier message is only named. Refusing it would fail every later request, since clients resend it. */
export function textOf({ parts }: Pick<SentMessage, 'parts'>): string {
  return parts
    .flatMap(({ type, text = '', file }) => (type === 'text' ? text : file ? FILE_NOTE : []))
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
export function readInput(transcript: readonly SentMessage[]): Pick<ChatRequest, 'message' | 'files' | 'earlier'> {
  const messages = transcript.filter(({ role }) => role !== 'system' && role !== 'developer');
  const last = messages.pop();
  if (last?.role !== 'user') return {};
  const files = last.parts.flatMap(({ file }) => file ?? []);
  const text = textOf({ parts: last.parts.filter(({ file }) => !file) });
  if (!text && files.length === 0)
    throw new TurnpikeError('invalid_request', 'The last message has no text. Write something first.');
  return { message: { id: last.id, text }, files, earlier: messages.flatMap(plain) };
}

/** A frontend call that went wrong, as the turn takes it. */
export function pageFailure(error: string, status: unknown): Json {
  return { success: false, error, ...(status === 'unknown' && { outcome: 'unknown' }) };
}
