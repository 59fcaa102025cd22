import type { LanguageModelV3, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { Log } from '../../infra/log.ts';
import { isObject, type JsonObject } from '../../util/json.ts';
import { LINGER_MS } from '../bounds.ts';
import { badRequestReason, brokenReply, failedStream, refusedRequest, unreachable } from '../failure.ts';
import { historyFor } from '../history.ts';
import { type Model, ModelError, type ModelRequest } from '../model.ts';
import { type OfferedTool, toolOffer } from '../offer.ts';
import type { ModelTraits, SdkModel } from '../settings.ts';
import { encodePrompt } from './prompt.ts';
import { BlockReader, type StreamPart } from './reply.ts';
import type { Shortcut } from './shortcut.ts';
import type { Vendor } from './vendors.ts';

const VALID_CALL_ID = /^[\w-]{1,64}$/;
const ABOUT_REASONING = /thinking|thought|signature|reasoning|encrypted/i;

type Tools = OfferedTool<LanguageModelV3FunctionTool>[];
type Opened = { stream: ReadableStream<StreamPart>; shortcut?: Shortcut };

interface Options {
  id: string;
  /** The model for one request. A model that the caller built has no shortcut, since it does not use our `fetch`. */
  connect(): { model: SdkModel; shortcut?: Shortcut };
  vendor: Vendor;
  traits: ModelTraits;
  apiKey?: string;
  log: Log;
}

/** Runs steps on any AI SDK language model. Versions 2 to 4 of its specification agree on all that is sent here. */
export function sdkStream(options: Options): Model['stream'] {
  const { id, vendor, log } = options;
  const { dialect, maxTools } = vendor;
  const withTools = toolOffer({ modelId: id, dialect, maxTools, encode: encodeTool, log });
  let getsSummaries = true;

  /** OpenAI gives reasoning summaries only to verified organizations. After one refusal, stop asking for them. */
  async function openWithReasoning(request: ModelRequest, tools: Tools): Promise<Opened> {
    const asked = request.thinking && !getsSummaries ? undefined : request.thinking;
    return open(options, request, tools, { asked }).catch((error) => {
      const reason = badRequestReason(error);
      if (!asked || !reason?.includes('reasoning.summary')) throw error;
      log.warn({ model: id, reason }, 'reasoning is no longer asked for');
      getsSummaries = false;
      return openWithReasoning(request, tools);
    });
  }

  return (request, onDelta) =>
    withTools(request.tools, async (tools) => {
      const opened = await openWithReasoning(request, tools).catch((error) => {
        // Retry without reasoning. A stored signature may belong to another key or account, and another model's call
        // has none.
        const reason = badRequestReason(error);
        if (!reason || !ABOUT_REASONING.test(reason)) throw error;
        log.warn({ model: id, reason }, 'request sent again without reasoning');
        return open(options, request, tools);
      });
      return readReply(opened, new BlockReader(tools, onDelta, request.onProgress), request.signal, options.apiKey);
    });
}

function encodeTool(name: string, description: string, inputSchema: JsonObject): LanguageModelV3FunctionTool {
  return { type: 'function', name, description, inputSchema };
}

/** Opens the stream. If `reasoning` is omitted, the request neither asks for reasoning nor sends any back. */
async function open(options: Options, request: ModelRequest, tools: Tools, reasoning?: { asked: boolean | undefined }) {
  const { id, vendor, traits, apiKey } = options;
  const { model, shortcut } = options.connect();
  const name = model.modelId;
  const thinking = traits.thinking || vendor.reasons(name) ? reasoning?.asked : undefined;
  const providerOptions = vendor.options({ name, thinking, cacheKey: request.cacheKey });
  for (const [provider, fields] of Object.entries(traits.providerOptions)) {
    providerOptions[provider] = { ...providerOptions[provider], ...fields };
  }
  const target = { modelId: reasoning ? id : undefined, validCallId: VALID_CALL_ID, tools };
  const definitions = tools.map(({ encoded }) => (vendor.strictByDefault ? { ...encoded, strict: false } : encoded));
  try {
    const { stream } = await (model as LanguageModelV3).doStream({
      prompt: encodePrompt(request.instructions, historyFor(request.messages, target), vendor, name),
      tools: definitions.length > 0 ? definitions : undefined,
      maxOutputTokens: traits.maxOutputTokens,
      providerOptions,
      abortSignal: request.signal,
    });
    return { stream, shortcut };
  } catch (error) {
    request.signal.throwIfAborted();
    throw unwrapModelError(error) ?? readRefusal(error, apiKey) ?? readFailure(error, apiKey);
  }
}

async function readReply({ stream, shortcut }: Opened, blocks: BlockReader, signal: AbortSignal, apiKey?: string) {
  const source = stream.getReader();
  const read = (part: StreamPart) => {
    signal.throwIfAborted();
    blocks.read(part);
  };
  const cancelStream = () => void source.cancel().catch(() => {});
  signal.addEventListener('abort', cancelStream);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { value: part } = await source.read().catch((error) => ({ value: { type: 'error' as const, error } }));
      signal.throwIfAborted();
      if (!part) throw brokenReply('The stream ended without a finish reason.');
      if (part.type === 'error' && !isUnknownEvent(part.error))
        throw unwrapModelError(part.error) ?? readFailure(part.error, apiKey);
      if (part.type !== 'finish') {
        read(part);
        shortcut?.onPackagePart(part, read);
        continue;
      }
      const reply = blocks.reply(part);
      // Read to the end of the response, so that the next step can reuse the connection.
      const linger = setTimeout(cancelStream, LINGER_MS).unref();
      source.read().then(({ done }) => done && clearTimeout(linger), cancelStream);
      return reply;
    }
  } catch (error) {
    cancelStream();
    throw error;
  } finally {
    signal.removeEventListener('abort', cancelStream);
  }
}

/** Anthropic and gateways add event types without notice, and Anthropic's package reports each one as an error. */
function isUnknownEvent(error: unknown): boolean {
  const type = isObject(error) && error.name === 'AI_TypeValidationError' && isObject(error.value) && error.value.type;
  return typeof type === 'string' && !/^(message|content_block|response|error)/.test(type);
}

/** The packages wrap what our own `fetch` throws. */
function unwrapModelError(error: unknown): ModelError | undefined {
  return [error, error instanceof Error && error.cause].find((candidate) => candidate instanceof ModelError);
}

/** An `APICallError`, known by its name because a caller's model may bring its own copy of the class. */
function readRefusal(error: unknown, apiKey: string | undefined): ModelError | undefined {
  if (!isObject(error) || error.name !== 'AI_APICallError') return undefined;
  const { statusCode, responseHeaders, responseBody, message, cause } = error;
  if (typeof statusCode !== 'number') return unreachable(cause);
  if (statusCode < 300) return undefined;
  const headers = (responseHeaders ?? {}) as Record<string, string>;
  return refusedRequest(statusCode, headers, String(responseBody || message), apiKey);
}

function readFailure(error: unknown, apiKey: string | undefined): ModelError {
  // These errors quote the unreadable chunk, which holds part of the answer and must stay out of the log.
  const quotesReply =
    error instanceof Error && /^AI_(TypeValidation|JSONParse|InvalidResponseData)Error$/.test(error.name);
  return quotesReply ? brokenReply(`A chunk could not be read: ${error.name}`) : failedStream(error, apiKey);
}
