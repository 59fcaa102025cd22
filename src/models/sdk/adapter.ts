import type { LanguageModelV3, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { Log } from '../../infra/log.ts';
import { isObject, type JsonObject } from '../../util/json.ts';
import { LINGER_MS } from '../bounds.ts';
import { brokenReply, complaintOf, failedStream, refusedRequest, unreachable } from '../failure.ts';
import { historyFor } from '../history.ts';
import { type DeltaSink, type Model, ModelError, type ModelRequest } from '../model.ts';
import { type OfferedTool, ToolOffer } from '../offer.ts';
import type { ModelTraits, SdkModel } from '../settings.ts';
import { encodePrompt } from './prompt.ts';
import { BlockReader, type StreamPart } from './reply.ts';
import type { Shortcut } from './shortcut.ts';
import type { Vendor } from './vendors.ts';

const SOUND_CALL_ID = /^[\w-]{1,64}$/;
const ABOUT_REASONING = /thinking|thought|signature|reasoning|encrypted/i;

type Tools = OfferedTool<LanguageModelV3FunctionTool>[];

interface Options {
  id: string;
  /** The model for one request. A caller's own has no shortcut, since its response does not pass through here. */
  connect(): { model: SdkModel; shortcut?: Shortcut };
  vendor: Vendor;
  traits: ModelTraits;
  apiKey?: string;
  log: Log;
}

/** Runs steps on any AI SDK language model. Versions 2 to 4 of its specification agree on all that is sent here. */
export function sdkStream(options: Options): Model['stream'] {
  const { id, vendor, log } = options;
  const offer = new ToolOffer({
    modelId: id,
    dialect: vendor.dialect,
    maxTools: vendor.maxTools,
    encode: encodeTool,
    log,
  });

  let getsSummaries = true;

  /** OpenAI shows reasoning only to verified organizations. For others, the model reasons unseen. */
  async function openWithReasoning(request: ModelRequest, tools: Tools): ReturnType<typeof open> {
    const asked = request.thinking && !getsSummaries ? undefined : request.thinking;
    return open(options, request, tools, { asked }).catch((error) => {
      const complaint = complaintOf(error);
      if (!asked || !complaint?.includes('reasoning.summary')) throw error;
      log.warn({ model: id, reason: complaint }, 'reasoning is no longer asked for');
      getsSummaries = false;
      return openWithReasoning(request, tools);
    });
  }

  return (request, onDelta) =>
    offer.send(request.tools, async (tools) => {
      const opened = await openWithReasoning(request, tools).catch((error) => {
        // Signatures outlive keys and accounts, and a call taken over from another model has none. The chat goes on without.
        const complaint = complaintOf(error);
        if (!complaint || !ABOUT_REASONING.test(complaint)) throw error;
        log.warn({ model: id, reason: complaint }, 'request sent again without reasoning');
        return open(options, request, tools);
      });
      return readReply(opened, request, tools, onDelta, options.apiKey);
    });
}

function encodeTool(name: string, description: string, inputSchema: JsonObject): LanguageModelV3FunctionTool {
  return { type: 'function', name, description, inputSchema };
}

/** Without `reasoning`, none is asked for and none is sent back. */
async function open(options: Options, request: ModelRequest, tools: Tools, reasoning?: { asked: boolean | undefined }) {
  const { id, vendor, traits, apiKey } = options;
  const { model, shortcut } = options.connect();
  const name = model.modelId;
  const thinking = traits.thinking || vendor.reasons(name) ? reasoning?.asked : undefined;
  const providerOptions = vendor.options({ name, thinking, cacheKey: request.cacheKey });
  for (const [provider, fields] of Object.entries(traits.providerOptions)) {
    providerOptions[provider] = { ...providerOptions[provider], ...fields };
  }
  const reader = { modelId: reasoning ? id : undefined, soundCallId: SOUND_CALL_ID, tools };
  const definitions = tools.map(({ encoded }) => (vendor.strictByDefault ? { ...encoded, strict: false } : encoded));
  try {
    const { stream } = await (model as LanguageModelV3).doStream({
      prompt: encodePrompt(request.instructions, historyFor(request.messages, reader), vendor, name),
      tools: definitions.length > 0 ? definitions : undefined,
      maxOutputTokens: traits.maxOutputTokens,
      providerOptions,
      abortSignal: request.signal,
    });
    return { stream, shortcut };
  } catch (error) {
    request.signal.throwIfAborted();
    throw ownCause(error) ?? readRefusal(error, apiKey) ?? readFailure(error, apiKey);
  }
}

async function readReply(
  { stream, shortcut }: { stream: ReadableStream<StreamPart>; shortcut?: Shortcut },
  { signal, onProgress }: ModelRequest,
  tools: Tools,
  onDelta: DeltaSink,
  apiKey: string | undefined,
) {
  const source = stream.getReader();
  const blocks = new BlockReader(onDelta, onProgress);
  const read = (part: StreamPart) => {
    signal.throwIfAborted();
    blocks.read(part);
  };
  const hangUp = () => void source.cancel().catch(() => {});
  signal.addEventListener('abort', hangUp);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { value: part } = await source.read().catch((error) => ({ value: { type: 'error' as const, error } }));
      signal.throwIfAborted();
      if (!part) throw brokenReply('The stream ended without a finish reason.');
      if (part.type === 'error' && !isUnknownEvent(part.error))
        throw ownCause(part.error) ?? readFailure(part.error, apiKey);
      if (part.type !== 'finish') {
        read(part);
        shortcut?.onPackagePart(part, read);
        continue;
      }
      const reply = blocks.reply(part, tools);
      // Reading on to the response's end frees the connection for the next step.
      const linger = setTimeout(hangUp, LINGER_MS).unref();
      source.read().then(({ done }) => done && clearTimeout(linger), hangUp);
      return reply;
    }
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}

/** Anthropic adds kinds of event without notice, and gateways their own, but its package reports each as an error. */
function isUnknownEvent(error: unknown): boolean {
  const type = isObject(error) && error.name === 'AI_TypeValidationError' && isObject(error.value) && error.value.type;
  return typeof type === 'string' && !/^(message|content_block|response|error)/.test(type);
}

/** The packages wrap what our own `fetch` throws. */
function ownCause(error: unknown): ModelError | undefined {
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
  // These errors quote the chunk that they could not read, and with it the answer.
  const quotesReply =
    error instanceof Error && /^AI_(TypeValidation|JSONParse|InvalidResponseData)Error$/.test(error.name);
  return quotesReply ? brokenReply(`A chunk could not be read: ${error.name}`) : failedStream(error, apiKey);
}
