import type { Attachment } from '../../files/attachment.ts';
import type { CallPart, ReasoningPart, TextPart } from '../../models/model.ts';
import type { AskReason, Decision } from '../../protocol/approvals.ts';
import type { MessageView } from '../../protocol/histories.ts';
import type { SourceKind } from '../../protocol/sources.ts';
import type { Json } from '../../util/json.ts';
import type { RefusalReason, RunReason } from '../approvals/reasons.ts';
import type { Taint } from '../approvals/taint.ts';

export interface UserEntry {
  kind: 'user';
  id: string;
  text: string;
  attachments?: Attachment[];
  /** Local time, zone and language when it was sent. Stored, so that the prompt's prefix never changes. */
  setting?: string;
  /** JSON of the page, kept only when it differs from the message before. Empty once there is none. */
  pageContext?: string;
  /** What the model is told about the sources that could not be listed. */
  missing?: string[];
}

/** One answer of the model. Each call holds its own result, so the two cannot be parted. */
export interface Step {
  kind: 'step';
  /** Shared by the steps of one turn. */
  messageId: string;
  model?: string;
  status: NonNullable<MessageView['status']>;
  /** The visitor turned reasoning off. Any that came is kept for the model alone. */
  hidesReasoning?: boolean;
  parts: (TextPart | ReasoningPart | Call)[];
}

export type Entry = UserEntry | Step;

export type CallResult =
  /** `cutFrom` is the length of a result that was too long to keep whole. */
  | { status: 'ok'; value: Json; cutFrom?: number }
  | { status: 'failed' | 'unknown' | 'denied' | 'not_run'; error: string };

interface Card {
  reason: AskReason;
  choices: Decision[];
  /** The definition and address that the card stands for. */
  binding: string;
  /** The visitor's, when the card opened. It closes if they are revoked. */
  epoch: number;
  expiresAt: number;
}

export interface CallSource {
  id: string;
  kind: SourceKind;
  name: string;
  clientId?: string;
  /** For a tool of an app's page, the name under which the page registered it. */
  pageTool?: string;
}

export interface Call extends CallPart {
  id: string;
  title: string;
  /** For a tool of the host's page, its name there, if the model has to call it by another. */
  nameInPage?: string;
  /** Absent if the model named a tool that it does not have. */
  source?: CallSource;
  readOnly: boolean;
  /** The model had read an app's result when it made this call. */
  steered?: boolean;
  /** `sent` is on disk before a write leaves; `in_page` waits for the browser's result. */
  state: 'new' | 'waiting' | 'sent' | 'in_page' | 'done';
  card?: Card;
  /** What its source says, on the card, about what it will do. */
  details?: string[];
  decision?: Decision;
  /** Why it ran or was refused. */
  clearance?: RunReason | RefusalReason | 'approved';
  result?: CallResult;
  /** How long its source took. */
  durationMs?: number;
}

/** What a chat remembers, however much of it the model still sees. */
export interface ChatMemory {
  /** Position of the first entry that the model is shown. */
  windowStart: number;
  /** Of the entries before that. */
  summary?: string;
  /** Tools found through search, oldest first. */
  found: string[];
  /** Tools with a call of unknown outcome. */
  doubted: string[];
  exposure: Taint;
}

export interface Transcript {
  readonly entries: readonly Entry[];
  readonly memory: ChatMemory;
  /** Marks an entry that was changed in place, for the next save. */
  touch(entry: Entry): void;
}

export function callsOf(entry: Entry | undefined): Call[] {
  return entry?.kind === 'step' ? entry.parts.filter((part) => part.type === 'call') : [];
}

/** Whether a finished call reached its source, whatever came of it. */
export function wasRun({ clearance, result }: Call): boolean {
  return clearance !== undefined && result !== undefined && result.status !== 'not_run' && result.status !== 'denied';
}

export function visibleParts({ parts, hidesReasoning }: Step): Step['parts'] {
  return parts.filter((part) => part.type === 'call' || (part.text && !(hidesReasoning && part.type === 'reasoning')));
}

export function textOf(step: Step, type: 'text' | 'reasoning' = 'text'): string {
  return visibleParts(step)
    .map((part) => (part.type === type ? part.text : ''))
    .join('');
}

export function pageContextOf(entries: readonly Entry[]): string {
  return entries.findLast((entry): entry is UserEntry => 'pageContext' in entry)?.pageContext ?? '';
}
