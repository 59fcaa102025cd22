// Turns a stored chat into a case. Its earlier answers are replayed, and the chosen one is asked for again.
import { z } from 'zod';
import { type Call, wasRun } from '../../agent/calls/call.ts';
import { callsOf, type Entry, textOf, type UserEntry } from '../../agent/chats/transcript.ts';
import { loadText } from '../../agent/chats/whole-files.ts';
import { readWholeValue } from '../../agent/chats/whole-values.ts';
import { isImage } from '../../files/attachment.ts';
import type { Db } from '../../infra/store/store.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import type { Runtime } from '../../server/runtime.ts';
import { BUILTIN } from '../../tools/functions/source.ts';
import { passageSchema } from '../../tools/knowledge/article.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { jsonDigest, parseJson, sha256 } from '../../util/json.ts';
import { cut, oneLine } from '../../util/text.ts';
import { rfc3339 } from '../../util/time.ts';
import { readFeedback } from '../conversations/feedback.ts';
import type { Feedback } from '../conversations/views.ts';
import type { CaseInput, CaseTool, Recording, ReplayedStep, UserMessage } from './case.ts';
import { type CaseFile, CaseSize, caseFile } from './case-file.ts';
import { currentSetup, type SetupServices } from './current-setup.ts';

const NAME_CHARS = 80;
const QUERY_CHARS = 300;
const PASSAGES = 10;

export interface StoredChat {
  visitor: VisitorRef;
  id: string;
  key: string;
  entries: AsyncIterable<Entry>;
}

const isAnswer = (entry: Entry, messageId?: string) => entry.kind !== 'user' && entry.messageId === messageId;
const unique = <T>(items: readonly T[]) => [...new Set(items)];

/** The chat up to the end of the exchange that holds this answer, or else all of it. */
async function entriesThrough(chat: StoredChat, messageId: string | undefined, size: CaseSize): Promise<Entry[]> {
  const entries: Entry[] = [];
  let found = false;
  for await (const entry of chat.entries) {
    if (found && entry.kind === 'user') break;
    found ||= isAnswer(entry, messageId);
    size.add(JSON.stringify(entry).length);
    entries.push(entry);
  }
  return entries;
}

/** Scripts and searches run for real in a case, so they need no recording. */
const RUN_FOR_REAL = ['script', 'search', 'knowledge'];
const needsRecording = (call: Call) => wasRun(call) && !RUN_FOR_REAL.includes(call.source?.id ?? '');

async function recordingsOf(db: Db, chatKey: string, calls: readonly Call[], size: CaseSize): Promise<Recording[]> {
  const recordings: Recording[] = [];
  const ran = calls.filter(needsRecording);
  for (const { id, name: tool, input, readOnly, result } of ran) {
    // A model words a write's arguments anew each time, and `expect` is where they are checked.
    const fitsAny = !readOnly && !ran.some((other) => other.name === tool && other.id !== id);
    const call = { tool, arguments: fitsAny ? undefined : input };
    if (result?.status !== 'ok') {
      recordings.push({ ...call, error: result?.error, unknown: result?.status === 'unknown' || undefined });
      continue;
    }
    const whole = result.shape ? await readWholeValue(db, chatKey, id) : undefined;
    size.add(whole?.length ?? 0);
    recordings.push({ ...call, result: whole ? JSON.parse(whole.toString()) : result.value });
  }
  return recordings;
}

/** A call that ran under a grant will ask in a case, which starts with none, so it counts as approved. */
function decisionsOf(calls: readonly Call[]): CaseInput['decisions'] {
  const asked = calls.filter((call) => call.card || (wasRun(call) && call.clearance !== 'read_only'));
  const decisionOn = ({ card, decision }: Call) =>
    !card || decision === 'approve_for_task' ? 'approve' : (decision ?? 'ignore');
  const byTool = unique(asked.map(({ name }) => name)).map((tool) => {
    const decisions = asked.filter(({ name }) => name === tool).map(decisionOn);
    return [tool, unique(decisions).length === 1 ? decisions[0] : decisions];
  });
  return byTool.length > 0 ? Object.fromEntries(byTool) : undefined;
}

async function userMessageOf(db: Db, chatKey: string, entry: UserEntry, size: CaseSize): Promise<UserMessage | string> {
  const { text: user, pageContext, attachments = [] } = entry;
  const files: UserMessage['files'] = [];
  for (const file of attachments) {
    if (isImage(file)) continue;
    const whole = await loadText(db, { key: chatKey, entries: [entry] }, file.name).catch(() => file.text);
    size.add(whole.length);
    files.push({ name: file.name, text: whole.toString() });
  }
  const page = pageContext === undefined ? undefined : (parseJson(pageContext) ?? null);
  return page === undefined && files.length === 0 ? user : { user, page, files: files.length > 0 ? files : undefined };
}

function replayedStepOf(entry: Entry): ReplayedStep[] {
  if (entry.kind !== 'step') return [];
  const calls = callsOf(entry).map(({ name, input }) => ({ tool: name, arguments: input }));
  return [{ assistant: textOf(entry), calls: calls.length > 0 ? calls : undefined }];
}

/** An answer that was rated down must change. Any other must keep its calls and cards. */
function expectationsOf(answer: readonly Entry[], complaint: Feedback | undefined): CaseInput['expect'] {
  const steps = answer.filter((entry) => entry.kind === 'step');
  if (complaint) {
    const said = complaint.comment ? `, and wrote: ${JSON.stringify(complaint.comment)}` : '';
    const rubric = `The user rated an earlier answer to this message down${said}. The new answer must be correct and helpful, and give no cause for that.`;
    const wasReplaced = !steps.some((step) => isAnswer(step, complaint.message_id));
    return {
      differsFrom: wasReplaced
        ? complaint.answer
        : steps
            .map((step) => textOf(step))
            .filter(Boolean)
            .join('\n\n'),
      rubric,
    };
  }
  const calls = answer.flatMap(callsOf).filter((call) => call.card || needsRecording(call));
  // An empty list would forbid every call, and so the searches and scripts that are not listed.
  return { calls: calls.length > 0 ? unique(calls.map(({ name }) => name)) : undefined, maxSteps: steps.length + 2 };
}

/** What the chat itself shows of a tool that is not listed now. */
function inferredTool({ name, title, readOnly, source }: Call): CaseTool {
  const kind = source?.kind ?? 'host';
  const slug = /^(\w+?)__/.exec(name)?.[1];
  const isNamed = slug && source?.id.startsWith(`${kind}:`);
  const inputSchema = { type: 'object', additionalProperties: true };
  return { name, source: isNamed ? `${kind}:${slug}` : kind, readOnly, description: title, inputSchema };
}

const searchResultSchema = z.object({ data: z.object({ passages: z.array(passageSchema) }) });

export async function caseFromChat(
  services: SetupServices & Pick<Runtime, 'store' | 'knowledge'>,
  chat: StoredChat,
  messageId: string | undefined,
  signal: AbortSignal,
): Promise<CaseFile> {
  const { db } = services.store;
  const size = new CaseSize();
  const complaints = (await readFeedback(db, chat.visitor, chat.id)).filter(({ rating }) => rating === 'down');
  const complaint = complaints.findLast(({ message_id }) => message_id === (messageId ?? message_id));
  const wanted = messageId ?? complaint?.message_id;
  const all = await entriesThrough(chat, wanted, size);
  const entries = all.slice(
    Math.max(
      0,
      all.findIndex(({ kind }) => kind === 'user'),
    ),
  );
  const asked = entries.findLast((entry) => entry.kind === 'user');
  const isThere = entries.some((entry) => isAnswer(entry, wanted));
  if (!asked || (messageId && !isThere && !complaint)) {
    throw new TurnpikeError('not_found', 'This chat has no such answer to a message.');
  }
  const answerStart = entries.indexOf(asked) + 1;
  const messages: (UserMessage | ReplayedStep | string)[] = [];
  for (const entry of entries.slice(0, answerStart)) {
    messages.push(
      ...(entry.kind === 'user' ? [await userMessageOf(db, chat.key, entry, size)] : replayedStepOf(entry)),
    );
  }

  const calls = entries.flatMap(callsOf);
  const { visitor, fields, tools, gaps } = await currentSetup(services, chat.visitor, chat.id, signal);
  const unlisted = calls.filter(
    ({ name, source }) => source && source.kind !== BUILTIN.traits.kind && !tools.some((tool) => tool.name === name),
  );
  const inferred = [...new Map(unlisted.map((call) => [call.name, inferredTool(call)])).values()];

  // What the model was given, and what it would have found had it searched.
  const passages = calls.flatMap(({ source, result }) =>
    source?.id === 'knowledge' && result?.status === 'ok'
      ? (searchResultSchema.safeParse(result.value).data?.data.passages ?? [])
      : [],
  );
  if (visitor?.hasKnowledge && asked.text.trim()) {
    // The embedding model must not read a message that the hook would have masked.
    const keywordsOnly = services.settings.hooks?.beforeModel !== undefined;
    const query = { query: cut(asked.text, QUERY_CHARS), limit: PASSAGES, keywordsOnly };
    passages.push(...(await services.knowledge.search(visitor.tenantId, query, signal)).passages);
  }
  const articles = new Map(
    passages.map(({ title, url, text }) => [jsonDigest([title, text]), { title, url: url ?? undefined, text }]),
  );

  const hasImages = entries.some((entry) => entry.kind === 'user' && entry.attachments?.some(isImage));
  const remarks = [
    'Saved from a conversation, so it may hold personal data. Change `expect` to say what a good answer does.',
    ...(complaint && !isThere
      ? ['The rated answer was replaced by a retry or an edit, so this asks the last message.']
      : []),
    ...(hasImages ? ['Its images are left out.'] : []),
    ...gaps.map((gap) => `Some tools could not be listed, and only those that it called are here. ${gap}`),
    ...(inferred.length > 0 ? ['Some tools have no schema. Add theirs, or run with --mcp-url.'] : []),
  ];
  const [, timezone] = /^Time: .* \((\S+)\)$/m.exec(asked.setting ?? '') ?? [];
  const [, locale] = /^Language: (\S+)$/m.exec(asked.setting ?? '') ?? [];
  const testCase = {
    name: oneLine(asked.text, NAME_CHARS) || 'A message with no text',
    messages,
    decisions: decisionsOf(calls),
    expect: expectationsOf(entries.slice(answerStart), complaint),
    time: asked.record && rfc3339(asked.record.at),
    ...fields,
    visitor: { ...fields.visitor, timezone, locale },
    recordings: await recordingsOf(db, chat.key, calls, size),
    knowledge: [...articles.values()],
    tools: [...tools, ...inferred],
  };
  return caseFile(
    testCase,
    remarks,
    sha256(chat.key + asked.id)
      .replace(/[^a-z0-9]/g, '')
      .slice(0, 6),
  );
}
