import type { ModelErrorCode } from '../protocol/events.ts';
import { isObject, type Json, parseJson } from '../util/json.ts';
import { cut, oneLine } from '../util/text.ts';
import { ModelError, type Usage } from './model.ts';

type Headers = Record<string, string | string[] | undefined>;

/** Keys and header values, which a server may echo in its error. */
export type Secrets = readonly string[];

const MAX_EXPLANATION_CHARS = 2_000;

const MESSAGES: Record<ModelErrorCode, string> = {
  rate_limited: 'The model is receiving too many requests. Try again in a moment.',
  overloaded: 'The model is unavailable right now. Try again in a moment.',
  insufficient_credits: 'The account with the model provider has run out of credit.',
  context_overflow: 'The conversation is too long for the model.',
  llm_error: 'The model could not answer, because its provider failed. Try again in a moment.',
};
const MISCONFIGURED = "The model's provider does not accept this assistant's settings. Tell whoever runs it.";
const UNREADABLE_CALL = 'The model wrote a tool call that could not be read. Try again, or ask in other words.';
const REFUSED =
  "The model's provider refused this chat. Send another message, and what it refuses will be left out. " +
  'If that fails too, tell whoever runs this assistant.';

const OUT_OF_MONEY =
  /insufficient[_ ](quota|balance|credits)|credit[_ ]balance|spend(ing)?[_ ]limit|billing_error|API usage limits/i;
const RATE_LIMIT = /rate[_ ]?limit|RESOURCE_EXHAUSTED|too many requests/i;
const OVERLOAD = /overload|unavailable|insufficient_system_resource|\bbusy\b/i;
const FILTER =
  /content[_ ]?(filter|policy|management|exists risk)|\bmoderation|\bflagged\b|guardrail.{0,20}(block|interven)|inappropriate|prohibited.content|usage polic|ResponsibleAI|\bsafety\b/i;
/** The server could not read what its own model wrote. The request is sound, whatever the status says. */
const BAD_GENERATION =
  /tool_use_failed|failed_generation|output_parse_failed|malformed.function.call|(fail\w*|error|unable)( to)? (pars\w+|call|generate) (a |the )?(tool|function).?(call|\.)|tool call validation/i;
const OVERFLOW = [
  /context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|request_too_large/i,
  /(input|prompt) token count|maximum prompt length|prompt exceeds max length|exceeded model token limit/i,
  /reduce the length of the messages|`inputs` (tokens \+|must have less than)/i,
];

export interface RetryFacts {
  /** The HTTP status, if the request was refused before any output. */
  status?: number;
  /** The status that an error inside the stream stated. */
  streamStatus?: number;
  /** The model is slow or down for everyone, not just for this request. */
  outage?: boolean;
  /** Present when the same request may succeed later: the wait that the provider asked for, or 0. */
  retryAfterMs?: number;
  /** A content filter blocked the request, or the model's answer to it. */
  filtered?: boolean;
  /** The model ended cleanly, with no text and no call. */
  silent?: boolean;
  /** No model began on the request, so nobody bills it. */
  unbilled?: boolean;
}

/** A `ModelError` with the facts that failover and the adapters use to decide on a retry. */
export class ProviderError extends ModelError {
  /** What went wrong, in the provider's words if it gave any, without keys or URLs. */
  readonly explanation: string;
  readonly facts: RetryFacts;
  /** What the failed reply cost, if the provider said. */
  usage?: Usage;

  constructor(code: ModelErrorCode, explanation: string, facts: RetryFacts = {}, message?: string) {
    super(code, message ?? messageFor(code, explanation, facts), {
      status: facts.status ?? null,
      account: explanation,
    });
    this.explanation = explanation;
    this.facts = facts;
  }
}

/** What the visitor is told: the cause, as far as the status gives it, and what to do. */
function messageFor(code: ModelErrorCode, explanation: string, facts: RetryFacts): string {
  if (code !== 'llm_error') return MESSAGES[code];
  if (BAD_GENERATION.test(explanation)) return UNREADABLE_CALL;
  const { streamStatus, status = streamStatus } = facts;
  if (pointsAtSettings(status)) return MISCONFIGURED;
  return isTransient(status, code, explanation) ? MESSAGES[code] : REFUSED;
}

/** A wrong base URL, key or model name. */
export const pointsAtSettings = (status: number | undefined) =>
  status !== undefined && (status < 400 || status === 401 || status === 404);

export const factsOf = (error: unknown): RetryFacts => (error instanceof ProviderError ? error.facts : {});

/** The provider's explanation of a 400 or 422. A corrected request may then succeed. */
export function badRequestReason(error: unknown): string | undefined {
  if (!(error instanceof ProviderError) || error.code !== 'llm_error') return undefined;
  const { status, retryAfterMs } = error.facts;
  return (status === 400 || status === 422) && retryAfterMs === undefined ? error.explanation : undefined;
}

const UNFINISHED = 'The model did not finish its answer.';

/** A reply that went wrong on the way. The next one may not. */
export function brokenReply(explanation: string): ProviderError {
  return new ProviderError('llm_error', explanation, { retryAfterMs: 0 }, UNFINISHED);
}

/** A reply that is not worth asking for again. */
export function unusableReply(explanation: string): ProviderError {
  return new ProviderError('llm_error', explanation, {}, UNFINISHED);
}

export function silentReply(): ProviderError {
  const facts = { silent: true, retryAfterMs: 0 };
  return new ProviderError('llm_error', 'The reply has no text and no call.', facts, 'The model gave no answer.');
}

export function declinedReply(reason: string, facts: RetryFacts = {}): ProviderError {
  const message = "The model declined to answer: its provider's content filter blocked this part of the chat.";
  return new ProviderError('llm_error', redact(reason), { ...facts, filtered: true }, message);
}

/** The connection failed. Its message would name the address, so only its code is kept. */
export function unreachable(error: unknown): ProviderError {
  const code = isObject(error) && typeof error.code === 'string' ? error.code : 'unknown cause';
  const facts = { outage: true, retryAfterMs: 0, unbilled: true };
  return new ProviderError('llm_error', `No connection: ${code}`, facts, 'The model could not be reached.');
}

/** An answer with a status other than 2xx. */
export function refusedRequest(status: number, headers: Headers, text: string, secrets?: Secrets): ProviderError {
  if (status >= 300 && status < 400) {
    const advice = 'The server redirects, which is never followed. Correct the base URL.';
    return new ProviderError('llm_error', advice, { status, unbilled: true });
  }
  const explanation = redact(errorTextOf(parseJson(text) ?? text), secrets);
  const code = classify(status, explanation);
  const facts = { status, unbilled: !BAD_GENERATION.test(explanation) };
  if (facts.unbilled && isFiltered(status, code, explanation)) return declinedReply(explanation, facts);
  const retryAfterMs = retryAfterMsOf(headers, text);
  const outage = (status >= 500 || status === 408) && code !== 'context_overflow';
  const mayWorkLater = isTransient(status, code, explanation) || (status === 402 && retryAfterMs !== undefined);
  const shouldRetry = headers['x-should-retry'];
  const retryable = shouldRetry === undefined ? mayWorkLater : shouldRetry === 'true';
  return new ProviderError(code, explanation, {
    ...facts,
    outage,
    retryAfterMs: retryable && code !== 'context_overflow' ? (retryAfterMs ?? 0) : undefined,
  });
}

/** An error sent inside a 200 stream. Routers put the upstream provider's HTTP status in its code. */
export function failedStream(error: unknown, secrets?: Secrets): ProviderError {
  const explanation = redact(errorTextOf(error), secrets);
  const stated = isObject(error) ? Number(error.statusCode ?? error.code) : Number.NaN;
  const status = stated >= 400 && stated < 600 ? stated : undefined;
  const code = classify(status, explanation);
  if (isFiltered(status, code, explanation)) return declinedReply(explanation);
  return new ProviderError(code, explanation, {
    streamStatus: status,
    outage: code === 'overloaded',
    retryAfterMs: isTransient(status, code, explanation) ? 0 : undefined,
    unbilled: code !== 'llm_error' && code !== 'overloaded',
  });
}

/** A 5xx that names a filter may be the filter's own outage, which is no verdict on the chat. */
function isFiltered(status: number | undefined, code: ModelErrorCode, explanation: string): boolean {
  return code === 'llm_error' && (status ?? 400) < 500 && !pointsAtSettings(status) && FILTER.test(explanation);
}

/** Whether the same request may succeed later. A failure with no status counts as transient, unless its cause is known. */
function isTransient(status: number | undefined, code: ModelErrorCode, explanation: string): boolean {
  if (code !== 'llm_error') return code === 'rate_limited' || code === 'overloaded';
  return status === undefined || status >= 500 || status === 408 || status === 409 || BAD_GENERATION.test(explanation);
}

function classify(status: number | undefined, explanation: string): ModelErrorCode {
  if (status === 402 || OUT_OF_MONEY.test(explanation)) return 'insufficient_credits';
  // Rate-limit errors mention tokens too, so check for them before context overflow.
  if (status === 429 || (status === undefined && RATE_LIMIT.test(explanation))) {
    return exceedsWholeLimit(explanation) ? 'context_overflow' : 'rate_limited';
  }
  if (status === 413 || OVERFLOW.some((pattern) => pattern.test(explanation))) return 'context_overflow';
  if (status !== undefined && status < 500) return 'llm_error';
  return status === 503 || status === 529 || OVERLOAD.test(explanation) ? 'overloaded' : 'llm_error';
}

/** No wait helps a request that is larger than all that the account may send in a minute. */
function exceedsWholeLimit(explanation: string): boolean {
  const figure = (label: RegExp) => Number(label.exec(explanation)?.[1]?.replaceAll(',', ''));
  const isOver = figure(/\brequested:? ~?([\d,]+)/i) > figure(/\blimit:? ([\d,]+)/i);
  return isOver || /too (large|big)/i.test(explanation);
}

function retryAfterMsOf(headers: Headers, body: string): number | undefined {
  const header = String(headers['retry-after']);
  const delayMs = [
    Number(headers['retry-after-ms']),
    Number(header) * 1000,
    Date.parse(header) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.max(0, delayMs);
}

/** The fields in which providers explain an error. Other fields may echo the request, which holds the chat. */
const ERROR_FIELDS = 'error type code error_code status param loc message msg detail details metadata raw'.split(' ');

function errorTextOf(value: unknown, depth = 6): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  if (depth === 0) return '';
  const fields: (Json | undefined)[] = isObject(value) ? ERROR_FIELDS.map((name) => value[name]) : [];
  return (Array.isArray(value) ? value.slice(0, 32) : fields)
    .map((item) => errorTextOf(item, depth - 1))
    .filter(Boolean)
    .join(' ');
}

function redact(text: string, secrets: Secrets = []): string {
  const withoutKey = secrets.reduce(
    (rest, secret) => (secret.length >= 4 ? rest.replaceAll(secret, '[key]') : rest),
    text,
  );
  const redacted = cut(withoutKey, 2 * MAX_EXPLANATION_CHARS)
    .replace(/\b(sk-|AIza|Bearer )[\w*.~+/=-]+/g, '[key]')
    .replace(/\bhttps?:\/\/[^\s"']+/gi, '[url]')
    // Python servers quote the input that they refuse, and llama.cpp the answer that it cannot parse.
    .replace(/(['"]input['"]:|input_value=|(?<=Failed to parse input) at pos).*/s, '');
  return oneLine(redacted, MAX_EXPLANATION_CHARS);
}
