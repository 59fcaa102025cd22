// What a script reads from its chat: results and attachments, whole.
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { parseJson } from '../../util/json.ts';
import { withResult } from '../approvals/taint.ts';
import type { Call } from '../calls/call.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import { callsOf, filesIn } from '../chats/transcript.ts';
import { loadRows, loadText } from '../chats/whole-files.ts';
import { readWholeValue } from '../chats/whole-values.ts';
import { ScriptError } from './bridge.ts';
import type { Reply, ScriptRequest } from './program.ts';

export async function replyWithResult(db: Db, chat: LeasedChat, { id, result }: Call): Promise<Reply> {
  if (result?.status !== 'ok') return { error: result?.error ?? 'It has no result yet.', status: result?.status };
  const json = result.cutFrom ? (await readWholeValue(db, chat.key, id))?.toString() : JSON.stringify(result.value);
  // Fatal, since a script that caught it could take another path when it is replayed.
  if (json === undefined) throw new ScriptError(`The result of ${id} is no longer kept whole. Ask for less data.`);
  return { json };
}

export async function replyWithStored(db: Db, chat: LeasedChat, { kind, name, args }: ScriptRequest): Promise<Reply> {
  if (kind === 'load') {
    const isNamed = ({ id }: Call) => id === name;
    const call = chat.entries.flatMap(callsOf).find(isNamed) ?? (await chat.earlierCalls(isNamed))[0];
    if (!call) return { error: 'This chat has no call with that id. Use the id in the note on a cut result.' };
    noteFetched(chat, call.source?.id ?? 'script');
    return replyWithResult(db, chat, call);
  }
  const hasFile = (entry: LeasedChat['entries'][number]) => filesIn(entry).some((file) => file.name === name);
  const files = {
    key: chat.key,
    entries: chat.entries.some(hasFile) ? chat.entries : [...(await chat.earlierEntries(hasFile)), ...chat.entries],
  };
  const sheet = parseJson(args);
  try {
    const bytes = await (kind === 'loadRows'
      ? loadRows(db, files, name, typeof sheet === 'string' ? sheet : undefined)
      : loadText(db, files, name));
    noteFetched(chat, 'files');
    return kind === 'loadRows' ? { json: bytes.toString() } : { text: bytes.toString() };
  } catch (error) {
    if (error instanceof TurnpikeError && error.code === 'invalid_request') return { error: error.message };
    throw error;
  }
}

/** For taint, a load counts as a read-only call, since it too fetches data that the model has not seen. */
function noteFetched({ memory }: LeasedChat, source: string): void {
  const { read, apps } = memory.taint;
  const load = {
    source: { id: source },
    readOnly: true,
    afterUntrustedText: read.length > 0,
    tainted: apps.length > 0,
  };
  memory.taint = withResult(memory.taint, load, null, 0);
}
