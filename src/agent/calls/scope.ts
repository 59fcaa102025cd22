import type { Attachment } from '../../files/attachment.ts';
import type { Limits } from '../../infra/limits.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Meter } from '../../platform/usage/meter.ts';
import type { Emit } from '../../protocol/events.ts';
import type { ViewRef } from '../../protocol/views.ts';
import type { Reader } from '../../tools/card-text.ts';
import type { Catalog, CatalogEntry } from '../../tools/catalog.ts';
import type { Reply } from '../../tools/elicitation/question.ts';
import type { ResultMedia, Source, Tool } from '../../tools/source.ts';
import type { Channel } from '../../tools/traits.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { AccessState } from '../approvals/access-state.ts';
import type { RefusalReason } from '../approvals/reasons.ts';
import type { Rule } from '../approvals/rules.ts';
import type { Taint } from '../approvals/taint.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import type { Transcript } from '../chats/transcript.ts';
import type { TurnHooks } from '../hooks/turn-hooks.ts';
import type { TrackedCall } from './call.ts';
import type { CallResult } from './result.ts';

/** What a turn without a screen is given, and what it notes for its report. */
export interface Unattended {
  /** The tools that untrusted text does not hold back in this task. */
  readonly namedTools: string[];
  /** Adds a tool to the task's own list. */
  allowForTask?(tool: string): Promise<void>;
  /** The tools that the host named for the task, or that its last whole run used. If one is gone, this run is not whole. */
  readonly expectedTools?: readonly string[];
  /** The run may have been made before a restore, so each of its writes asks. */
  readonly mayRepeat?: boolean;
  readonly missing: { source: string; title?: string; message: string }[];
  readonly withheld: { tool: string; reason: RefusalReason }[];
  /** What people call each tool that a report may name, by the tool's name. */
  readonly titles: Map<string, string>;
  /** Sees the chat once it is leased, and can refuse the turn by throwing. */
  check?(chat: Transcript): void;
}

/** All that making a call needs. No model is among it. */
export interface CallScope {
  readonly channel: Channel;
  readonly unattended?: Unattended;
  /** A view asks for the calls, and no model. */
  readonly fromView?: boolean;
  readonly visitor: Visitor;
  /** The language and time zone in which cards write amounts and dates. */
  readonly reader: Reader;
  readonly chat: LeasedChat;
  readonly rules: readonly Rule[];
  readonly limits: Limits;
  readonly meter: Meter;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  /** Absent unless the host gave any. */
  readonly hooks?: TurnHooks;
  /** Takes the reply to each open question of a server's, by the question's id. Absent where nobody could answer. */
  readonly openQuestions?: Map<string, (reply: Reply) => void>;
  /** Makes a result of a whole value. What is past `maxChars` is stored apart, for scripts to load. */
  keepResult(callId: string, whole: Json, maxChars: number): Promise<CallResult>;
  /** Reads a result's images and documents, and stores them with the chat. */
  keepMedia(media: ResultMedia, maxChars: number): Promise<Attachment[]>;
  /** Takes the part of a result that is for a view. Absent where views are off. */
  keepView?(resolved: ResolvedCall, toolResult: JsonObject): Promise<ViewRef | undefined>;
  readAccessState(sources: readonly Source[]): Promise<AccessState>;
  giveGrant(tool: Tool, source: Source, scope: 'chat' | 'always'): Promise<void>;
}

/** A call whose tool was found in the catalog. */
export interface ResolvedCall extends CatalogEntry {
  call: TrackedCall;
  catalog: Catalog;
  repeated?: boolean;
  /** What the model had read when it made the call. Results that come later cannot have influenced it. */
  taint?: Taint;
}
