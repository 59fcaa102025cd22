import type { LanguageModelV3, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { Log } from '../../infra/log.ts';
import { untilAborted } from '../../util/abort.ts';
import { isObject, type JsonObject } from '../../util/json.ts';
import { LINGER_MS } from '../bounds.ts';
import { brokenReply, failedStream, refusedRequest, type Secrets, unreachable } from '../failure.ts';
import { historyFor } from '../history.ts';
import { type Model, ModelError, type ModelRequest } from '../model.ts';
import { type OfferedTool, toolOffer } from '../offer.ts';
import type { ModelTraits, SdkModel } from '../settings.ts';
import { negotiator, type Terms } from './negotiate.ts';
import { encodePrompt } from './prompt.ts';
import { BlockReader, type StreamPart } from './reply.ts';
import type { Shortcut } from './shortcut.ts';
import { withLoadedTools } from './tool-loading.ts';
import { keyedFor, type Vendor } from './vendors.ts';

const VALID_CALL_ID = /^[\w-]{1,64}$/;

type Tools = OfferedTool<LanguageModelV3FunctionTool>[];
type Opened = { stream: ReadableStream<StreamPart>; shortcut?: Shortcut; mend(part: StreamPart): StreamPart };

export interface Connection {
  id: string;
  /** The model for one request. Only one that is made anew with our `fetch` has a shortcut. */
  connect(): { model: SdkModel; shortcut?: Shortcut };
  secrets?: Secrets;
  log: Log;
}

interface Options extends Connection {
  /** The vendor's name for the model. */
  name: string;
  vendor: Vendor;
  traits: ModelTraits;
}

/** Runs steps on any AI SDK language model, of versions 2 to 4 of its specification. */
export function sdkStream(options: Options): Model['stream'] {
  const { id, name, vendor, traits, log } = options;
  const { dialect, maxTools } = vendor;
  const withTools = toolOffer({ modelId: id, dialect, maxTools, encode: encodeTool, log });
  const reasons = traits.thinking || vendor.reasons(name);
  const waysToAsk = (wanted: boolean) => (reasons && vendor.reasoningOptions?.(name, wanted)) || [];
  const negotiate = negotiator({ modelId: id, waysToAsk, log });

  return (request, onDelta) =>
    withTools(request.tools, async (tools) => {
      const opened = await negotiate(request.thinking, (terms) => open(options, request, tools, terms));
      return readReply(opened, new BlockReader(tools, onDelta, request.onProgress), request.signal, options.secrets);
    });
}

function encodeTool(name: string, description: string, inputSchema: JsonObject): LanguageModelV3FunctionTool {
  return { type: 'function', name, description, inputSchema };
}

async function open(options: Options, request: ModelRequest, tools: Tools, terms: Terms): Promise<Opened> {
  const { id, name, vendor, traits, secrets } = options;
  const { model, shortcut } = options.connect();
  const operatorOptions = Object.assign({}, ...vendor.optionKeys.map((key) => traits.providerOptions[key]));
  const vendorOptions = { ...vendor.options?.(request.cacheKey), ...terms.reasoning, ...operatorOptions };
  const sendsReasoning = terms.sendsReasoning && (request.thinking || !vendor.sendsNoReasoningWhenOff);
  const history = historyFor(request.messages, {
    modelId: sendsReasoning ? id : undefined,
    validCallId: VALID_CALL_ID,
    tools,
  });
  const target = { vendor, name, specificationVersion: model.specificationVersion, marksCache: terms.marksCache };
  const definitions = tools.map(({ encoded }) => (vendor.strictByDefault ? { ...encoded, strict: false } : encoded));
  const plain = { prompt: encodePrompt(request.instructions, history, target), tools: definitions };
  // `shortcut` marks a package that we installed. A caller's own may be too old to load tools, and silently drop them.
  const { search } = request;
  const loading = search && shortcut && terms.loadsTools ? vendor.toolLoading?.(name) : undefined;
  const encoded = search && loading ? withLoadedTools(loading, search, history, plain) : plain;
  const mend = (part: StreamPart): StreamPart =>
    part.type === 'tool-call' && part.toolName === search?.tool && loading?.readSearch
      ? { ...part, input: loading.readSearch(part.input) }
      : part;
  try {
    const opening = (model as LanguageModelV3).doStream({
      prompt: encoded.prompt,
      tools: encoded.tools.length > 0 ? encoded.tools : undefined,
      maxOutputTokens: traits.maxOutputTokens ?? (await vendor.outputLimit?.(name, operatorOptions)),
      providerOptions: { ...traits.providerOptions, ...keyedFor(vendor, vendorOptions) },
      abortSignal: request.signal,
    });
    // A cloud's library does not heed the signal while it signs in.
    const { stream } = await untilAborted(Promise.resolve(opening), request.signal);
    return { stream, shortcut, mend };
  } catch (error) {
    request.signal.throwIfAborted();
    throw unwrapModelError(error) ?? readRefusal(error, secrets) ?? readFailure(error, secrets);
  }
}

async function readReply(
  { stream, shortcut, mend }: Opened,
  blocks: BlockReader,
  signal: AbortSignal,
  secrets?: Secrets,
) {
  const source = stream.getReader();
  const read = (part: StreamPart) => {
    signal.throwIfAborted();
    blocks.read(mend(part));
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
        throw unwrapModelError(part.error) ?? readFailure(part.error, secrets);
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
function readRefusal(error: unknown, secrets?: Secrets): ModelError | undefined {
  if (!isObject(error) || error.name !== 'AI_APICallError') return undefined;
  const { statusCode, responseHeaders, responseBody, message, cause } = error;
  if (typeof statusCode !== 'number') return unreachable(cause);
  if (statusCode < 300) return undefined;
  const headers = (responseHeaders ?? {}) as Record<string, string>;
  return refusedRequest(statusCode, headers, String(responseBody || message), secrets);
}

function readFailure(error: unknown, secrets?: Secrets): ModelError {
  // These errors quote the unreadable chunk, which holds part of the answer and must stay out of the log.
  const quotesReply =
    error instanceof Error && /^AI_(TypeValidation|JSONParse|InvalidResponseData)Error$/.test(error.name);
  return quotesReply ? brokenReply(`A chunk could not be read: ${error.name}`) : failedStream(error, secrets);
}
