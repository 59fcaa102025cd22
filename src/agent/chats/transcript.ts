import type { Attachment } from '../../files/attachment.ts';
import type { Usage } from '../../models/model.ts';
import type { Citation } from '../../protocol/citations.ts';
import type { MessageView } from '../../protocol/histories.ts';
import type { Call, CallEntry, CallMemory } from '../calls/call.ts';
import type { StoredNotice } from './notices.ts';

export interface UserEntry {
  kind: 'user';
  id: string;
  text: string;
  attachments?: Attachment[];
  /** Local time, zone and language when it was sent. Stored, so that the prompt's prefix never changes. */
  setting?: string;
  /** JSON of the page, kept only when it differs from the message before. Empty once there is none. */
  pageContext?: string;
  /** What views had told the model since the message before. */
  fromViews?: string[];
  /** What the model is told about the sources that could not be listed. */
  missing?: string[];
  /** The provider refused a request that ended with this exchange. Once `left_out`, the model is no longer shown it. */
  refusal?: 'suspected' | 'left_out';
  record?: { at: number };
}

/** What the operator reads of a step. It is no part of what the model is sent. */
export interface StepRecord extends Partial<Usage> {
  at: number;
  firstTokenMs?: number;
  durationMs?: number;
  costUsd?: number | null;
  /** The system prompt, kept only when it differs from the step before. */
  instructions?: string;
}

/** One answer of the model. Each call holds its own result, so the two cannot be parted. */
export interface Step extends CallEntry {
  kind: 'step';
  /** Shared by the steps of one turn. */
  messageId: string;
  model?: string;
  status: NonNullable<MessageView['status']>;
  /** The visitor turned reasoning off. Any that came is kept for the model alone. */
  hidesReasoning?: boolean;
  /** The passages that this step was the first of its message to cite. */
  citations?: Citation[];
  record?: StepRecord;
}

/** Calls that no model asked for itself. The visitor sees them, and the model does not. */
export interface DirectCalls extends CallEntry {
  kind: 'calls';
  messageId: string;
  /** The script that made them. Its entries follow the step that holds it. */
  parentCallId?: string;
}

export type Entry = UserEntry | Step | DirectCalls;

/** What a chat remembers, however much of it the model still sees. */
export interface ChatMemory extends CallMemory {
  /** Position of the first entry that the model is shown. */
  windowStart: number;
  /** A summary of the entries before the window. */
  summary?: string;
  /** How many entries the taint accounts for. Any more were stored by format 11's code, which records less. */
  taintCovers?: number;
  /** During a retry: the entries from `position` on that it removed, until it has an answer of its own. */
  replaced?: { position: number; entries: Entry[]; byMessageId: string };
  /** The open calls of views. */
  viewCalls?: DirectCalls[];
  /** What views have told the model, until the next message takes it along. */
  viewContexts?: { viewId: string; source: { id: string; thirdParty?: boolean }; label: string; text: string }[];
  /** Tools found through search, oldest first. */
  found: string[];
  /** The passages of knowledge that the model has been given, oldest first. */
  citable?: Citation[];
  /** The latest message's answer was unfinished in a backup that was restored, so each of its writes asks. */
  afterRestore?: boolean;
  /** The chat's last request was refused, or was answered only once messages were left out of it. */
  wasRefused?: boolean;
  /** The id of a model that takes this chat only with its past calls written as text. */
  callsAsTextFor?: string;
  notices?: StoredNotice[];
}

export interface Transcript {
  readonly entries: readonly Entry[];
  readonly memory: ChatMemory;
  /** Marks an entry that was changed in place, for the next save. */
  touch(entry: Entry): void;
  /** Puts `entries` in the place of everything from this position in the whole chat on. */
  replaceFrom(position: number, entries: readonly Entry[]): void;
}

export function callsOf(entry: Entry | undefined): Call[] {
  return entry && entry.kind !== 'user' ? entry.parts.filter((part) => part.type === 'call') : [];
}

/** The chat's last step or direct calls, then the entries of its scripts' calls. Only these can hold open calls. */
export function lastCallEntries(entries: readonly Entry[]): (Step | DirectCalls)[] {
  const start = entries.findLastIndex((entry) => entry.kind !== 'calls' || !entry.parentCallId);
  return entries.slice(Math.max(start, 0)).filter((entry) => entry.kind !== 'user');
}

/** The files of a message, or those in the results of a step's calls. */
export function filesIn(entry: Entry): Attachment[] {
  if (entry.kind === 'user') return entry.attachments ?? [];
  return callsOf(entry).flatMap(({ result }) => (result?.status === 'ok' && result.attachments) || []);
}

export function visibleParts({ parts, hidesReasoning }: CallEntry & Pick<Step, 'hidesReasoning'>): Step['parts'] {
  return parts.filter((part) => part.type === 'call' || (part.text && !(hidesReasoning && part.type === 'reasoning')));
}

export function textOf(step: Step | DirectCalls, type: 'text' | 'reasoning' = 'text'): string {
  return visibleParts(step)
    .map((part) => (part.type === type ? part.text : ''))
    .join('');
}

/** The system prompt of the latest step that recorded one. */
export function instructionsOf(entries: readonly Entry[]): string | undefined {
  const step = entries.findLast((entry): entry is Step => entry.kind === 'step' && !!entry.record?.instructions);
  return step?.record?.instructions;
}

/** Whether an answer was interrupted or hit a limit, or a call failed or was lost. */
export function hasFailure(entry: Entry): boolean {
  if (entry.kind === 'step' && ['interrupted', 'length', 'max_steps'].includes(entry.status)) return true;
  return callsOf(entry).some(({ result }) => result?.status === 'failed' || result?.status === 'unknown');
}

export function pageContextOf(entries: readonly Entry[]): string {
  return entries.findLast((entry): entry is UserEntry => 'pageContext' in entry)?.pageContext ?? '';
}
