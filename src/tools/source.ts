import type { ModelTool } from '../models/model.ts';
import type { Label } from '../protocol/calls.ts';
import type { Progress } from '../protocol/sources.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type { AskVisitor } from './elicitation/question.ts';
import type { SourceTraits } from './traits.ts';

/** One tool, checked and named. Immutable, and shared by everyone whose source lists the same definition. */
export interface Tool extends ModelTool {
  /** The source's own name for it. `name` is what models and events use. */
  readonly originalName: string;
  /** For people, on cards. */
  readonly title: string;
  /** What search reads in place of the description, where most of that would only dilute a match. */
  readonly searchText?: string;
  readonly mode: 'read' | 'write' | 'delete';
  readonly domain: string;
  /** The source demands confirmation of every call. */
  readonly alwaysAsks: boolean;
  /** As the source gave it. It is checked only when a result needs it. */
  readonly outputSchema?: JsonObject;
  readonly resultMark?: ResultMark;
  /** Sentences for its card, from `_meta["turnpike/preview"]`. `{name}` stands for an argument. */
  readonly preview?: readonly string[];
  /** It says `openWorldHint: true`: it can reach outsiders, as a web fetch or a mail does. */
  readonly openWorld: boolean;
  /** Offered even when the rest of a large catalog waits behind search. */
  readonly alwaysLoaded: boolean;
  /** The `ui://` address of the server's own interface for its results. */
  readonly viewUri?: string;
  readonly hiddenFromViews?: boolean;
  /** Digest of the whole definition as the source gave it, whatever the order of its keys. */
  readonly digest: string;
  /** Size of name, description and schema as JSON. */
  readonly bytes: number;
}

/** Something in a source's list that was dropped or rewritten, and why. */
export interface ToolChange {
  /** The source's own name for the tool. */
  tool: string;
  action: 'dropped' | 'changed';
  reason: string;
  message: string;
}

export interface Listing {
  readonly tools: readonly Tool[];
  /** The tools that only the server's views may call. The model never learns of them. */
  readonly viewOnlyTools?: readonly Tool[];
  readonly changes: readonly ToolChange[];
  /** Guidance for the model, from a trusted server. */
  readonly instructions?: string;
  /** Equal for equal listings. */
  readonly digest: string;
}

export interface CallContext {
  /** Globally unique, and the same if the call is ever looked at again. */
  callId: string;
  /** Aborts when the turn is stopped. Absent for a write, whose reply is always awaited. */
  signal?: AbortSignal;
  /** Set only for the host's server, and only with tracing on. */
  traceparent?: string;
  onProgress(progress: Progress): void;
  /** Without it, a server's questions are declined. */
  ask?: AskVisitor;
  /** A view will be given the result. */
  forView?: boolean;
}

/** What `_meta["turnpike/results"]` says of a tool's results, or of one result. */
export type ResultMark = 'trusted' | 'untrusted';

/** Binary content of a result, in base64. */
interface Media {
  mediaType: string;
  data: string;
}

export interface ResultMedia {
  images?: Media[];
  files?: (Media & { name: string })[];
}

/** Why a call failed, such as "answered HTTP 500". Unlike its error, it quotes nothing, so it holds no customer's data. */
type Cause = string;

interface Success extends ResultMedia {
  kind: 'ok';
  value: Json;
  /** The kinds of content, such as `audio`, that were replaced by a note. */
  omitted?: string[];
  /** How the value departs from the tool's `outputSchema`. */
  mismatch?: string;
  /** What a view is given, in MCP's shape. */
  view?: JsonObject;
}

export type CallOutcome = { mark?: ResultMark } & (
  | Success
  /** The source reported a failure, refused the call, or never got it. `unserved` unless the tool itself answered. */
  | { kind: 'failed'; error: string; cause?: Cause; unserved?: boolean }
  /** The call may have been carried out, but no usable answer came. */
  | { kind: 'lost'; error: string; cause?: Cause }
);

/** An item of an MCP resource, as its server sent it. */
export type Resource = JsonObject;

export interface CardContext {
  signal: AbortSignal;
  /** The names of the untrusted text that the model has read. */
  untrustedText: string[];
  /** The tools that the visitor's scheduled runs may use under Always allow or a `run` rule. */
  grantedTools(): Promise<Tool[]>;
}

export interface Preview {
  /** Sentences about what the call will do. */
  details?: string[];
  /** Replaces the labels that the schema gives these arguments. */
  labels?: Record<string, Label>;
  /** The arguments with their defaults filled in. The card shows these, and these are sent. */
  input?: JsonObject;
}

/** Where tools come from, for one visitor in one turn. */
export interface Source {
  /** Stable within a tenant, such as `host`, `server:<slug>` or `app:<installation>`. */
  readonly id: string;
  readonly traits: SourceTraits;
  /** What an operator's rule calls it, such as `host` or `app:<slug>`. */
  readonly ruleName: string;
  /** For people and the model. */
  readonly name: string;
  /** The id of the installed app that it belongs to. Its cards and grants end with that installation. */
  readonly clientId?: string;
  /** The id of the visitor's connection that it uses. Its cards end with that connection. */
  readonly connectionId?: string;
  /** What metrics and traces call it, if its `id` is one of many. */
  readonly measuredAs?: string;
  /** Where calls go. Grants and cards lapse when it changes. Never shown or logged. */
  readonly address: string;
  /** How much of a result the model is given. */
  readonly resultChars: number;
  /**
   * Rejects with a `SourceError`, or with the signal's reason once that aborts.
   * `fresh` asks the source itself, past any cache or skip.
   */
  list(options: { signal: AbortSignal; fresh?: boolean }): Promise<Listing>;
  /** Never rejects. Absent where the browser runs the tools. */
  call?(tool: Tool, input: JsonObject, context: CallContext): Promise<CallOutcome>;
  /** Reads a resource for a view. Rejects with a `SourceError`. */
  readResource?(uri: string): Promise<Resource[]>;
  /** Describes a call for its card. Rejects on a stop, or with a message for the model if the call could not succeed. */
  preview?(tool: Tool, input: JsonObject, context: CardContext): Promise<Preview>;
  /** Told of what a browser brought back from an app's page. */
  onPageResult?(tool: string, output: Json): void;
  /** Told of each tool that was unusable or whose name was taken. Without it, a taken name is logged. */
  onToolDropped?(name: string, why: string): void;
  /** Told of the tools for which the tenant's budget had no room. */
  onCrowdedOut?(tools: readonly Tool[]): void;
}

/** A source could not be listed. The message is safe for the model and the browser. */
export class SourceError extends Error {
  override readonly name = 'SourceError';
  readonly code: 'source_unavailable' | 'source_unauthorized';

  constructor(code: SourceError['code'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
