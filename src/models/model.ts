import type { ModelErrorCode } from '../protocol/events.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** A tool as a model is offered it. The same object comes back turn after turn, so adapters may cache by identity. */
export interface ModelTool {
  /** Matches `^[A-Za-z_][A-Za-z0-9_-]{0,63}$`, which every provider accepts. */
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
}

interface WithProviderData {
  /** What the model needs back unchanged, such as signatures. It goes only to the model that made the part. */
  providerData?: JsonObject;
}

export interface TextPart extends WithProviderData {
  type: 'text';
  text: string;
}

export interface ReasoningPart extends WithProviderData {
  type: 'reasoning';
  text: string;
}

/** A tool call as the model made it. */
export interface CallPart extends WithProviderData {
  type: 'call';
  name: string;
  input: JsonObject;
  /** Why the arguments could not be read. `input` is then empty and the call must not run. */
  malformed?: string;
}

/** A past call always carries its result, so a request never holds a call without one. */
export interface AnsweredCall extends CallPart {
  /** Turnpike's own id: letters, digits and `_`, at most 40 characters. */
  id: string;
  result: { text: string; isError: boolean };
  /** For a search of tools: the names that it found. */
  loads?: string[];
}

export interface ToolSearch {
  /** The name of the tool that searches. */
  tool: string;
  /** The names of the tools that are offered only because a search found them. */
  found: ReadonlySet<string>;
}

export interface ModelImage {
  mediaType: string;
  /** Base64. */
  data: string;
}

export type ModelMessage =
  | { role: 'user'; parts: TextPart[]; images?: ModelImage[] }
  /** `model` is the id of the model that wrote it; absent for text that a client supplied. */
  | { role: 'assistant'; model?: string; parts: (TextPart | ReasoningPart | AnsweredCall)[] };

export interface ModelRequest {
  instructions: string;
  /** Starts with a user message, and ends with one or with answered calls. A role may repeat. */
  messages: ModelMessage[];
  tools: readonly ModelTool[];
  /** Set where more tools wait behind search. */
  search?: ToolSearch;
  /** False when the visitor turned reasoning off. */
  thinking: boolean;
  /** Opaque; equal for requests that are likely to share a prefix. */
  cacheKey: string;
  /** The chat whose turn asks, for tracing. */
  chatKey?: string;
  signal: AbortSignal;
  /** Called for output that nobody sees, such as tool arguments, so that a busy model is not taken for a silent one. */
  onProgress?: () => void;
}

export interface Usage {
  /** All input, cached tokens included. */
  promptTokens: number;
  /** All output, reasoning included. */
  completionTokens: number;
  cachedTokens: number;
  /** The part of the input that the provider wrote to its cache, for which some charge more. */
  cacheWriteTokens?: number;
}

export interface ModelReply {
  parts: (TextPart | ReasoningPart | CallPart)[];
  finish: 'stop' | 'length';
  usage: Usage;
}

/** Called synchronously for each non-empty piece of visible output. */
export type DeltaSink = (type: 'text' | 'reasoning', delta: string) => void;

export interface Model {
  /** Such as `anthropic/claude-sonnet-5-5`. */
  readonly id: string;
  readonly label: string;
  /** Other names by which a request may choose this model. */
  readonly aliases: readonly string[];
  readonly protocol: string;
  readonly supportsThinking: boolean;
  /** Whether images are sent to it. If it refuses them, it is asked again without. */
  readonly takesImages?: boolean;
  /** Its provider silently drops past calls from a request that offers no tools, so they are sent as text. */
  readonly dropsCallsWithoutTools?: boolean;
  readonly contextTokens: number;
  /** What a request with this usage costs, in dollars. Null, or no such method, if the price is unknown. */
  costOf?(usage: Usage): number | null;
  /** One step. Rejects with a `ModelError`, or with the signal's reason once that aborts. */
  stream(request: ModelRequest, onDelta: DeltaSink): Promise<ModelReply>;
}

/** A failed step. `message` is safe for the browser; `detail` is the provider's explanation, for the log only. */
export class ModelError extends Error {
  override readonly name = 'ModelError';
  readonly code: ModelErrorCode;
  readonly detail?: Json;

  constructor(code: ModelErrorCode, message: string, detail?: Json) {
    super(message);
    this.code = code;
    this.detail = detail;
  }
}
