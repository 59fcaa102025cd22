import type { ModelErrorCode } from '../protocol/events.ts';
import { isObject, type Json, parseJson } from '../util/json.ts';
import { cut, oneLine } from '../util/text.ts';
import { ModelError } from './model.ts';

type Headers = Record<string, string | string[] | undefined>;

const ACCOUNT_CHARS = 2_000;

const MESSAGES: Record<ModelErrorCode, string> = {
  rate_limited: 'The model is receiving too many requests. Try again in a moment.',
  overloaded: 'The model is unavailable right now. Try again in a moment.',
  insufficient_credits: 'The account with the model provider has run out of credit.',
  context_overflow: 'The conversation is too long for the model.',
  llm_error: 'The model could not answer.',
};

const OUT_OF_MONEY =
  /insufficient[_ ](quota|balance|credits)|credit[_ ]balance|spend(ing)?[_ ]limit|billing_error|API usage limits/i;
const RATE_LIMIT = /rate[_ ]?limit|RESOURCE_EXHAUSTED|too many requests/i;
const OVERLOAD = /overload|unavailable|insufficient_system_resource|\bbusy\b/i;
const OVERFLOW = [
  /context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|request_too_large/i,
  /(input|prompt) token count|maximum prompt length|prompt exceeds max length|exceeded model token limit/i,
  /reduce the length of the messages|`inputs` (tokens \+|must have less than)/i,
];

interface Facts {
  /** The HTTP status, if the request was refused before any output. */
  status?: number;
  /** The model is slow or down for everyone, not just for this request. */
  outage?: boolean;
  /** Present when the same request may succeed later: the wait that the provider asked for, or 0. */
  retryAfterMs?: number;
}

/** A `ModelError` with what failover and the adapters need in order to decide on another try. */
export class ProviderError extends ModelError {
  /** What went wrong, in the provider's words if it gave any, without keys or URLs. */
  readonly account: string;
  readonly facts: Facts;

  constructor(code: ModelErrorCode, account: string, facts: Facts = {}, message = MESSAGES[code]) {
    super(code, message, { status: facts.status ?? null, account });
    this.account = account;
    this.facts = facts;
  }
}

/** What the provider said if it refused the request as ill-formed, so that a changed request may pass. */
export function complaintOf(error: unknown): string | undefined {
  if (!(error instanceof ProviderError) || error.code !== 'llm_error') return undefined;
  return error.facts.status === 400 || error.facts.status === 422 ? error.account : undefined;
}

export function brokenReply(account: string): ProviderError {
  return new ProviderError('llm_error', account, {}, 'The model did not finish its answer.');
}

export function declinedReply(reason: string): ProviderError {
  return new ProviderError('llm_error', scrub(reason), {}, 'The model declined to answer.');
}

/** The connection failed. Its message would name the address, so only its code is kept. */
export function unreachable(error: unknown): ProviderError {
  const code = isObject(error) && typeof error.code === 'string' ? error.code : 'unknown cause';
  const facts = { outage: true, retryAfterMs: 0 };
  return new ProviderError('llm_error', `No connection: ${code}`, facts, 'The model could not be reached.');
}

/** An answer with a status other than 2xx. */
export function refusedRequest(status: number, headers: Headers, text: string, apiKey?: string): ProviderError {
  if (status >= 300 && status < 400) {
    return new ProviderError('llm_error', 'The server redirects, which is never followed. Correct the base URL.', {
      status,
    });
  }
  const account = scrub(wordsOf(parseJson(text) ?? text), apiKey);
  const code = classify(status, account);
  const askedMs = askedDelayMs(headers, text);
  const outage = (status >= 500 || status === 408) && code !== 'context_overflow';
  const passing = outage || status === 409 || code === 'rate_limited' || (status === 402 && askedMs !== undefined);
  const advice = headers['x-should-retry'];
  const retryable = advice === undefined ? passing : advice === 'true';
  return new ProviderError(code, account, { status, outage, retryAfterMs: retryable ? (askedMs ?? 0) : undefined });
}

/** An error that came after status 200. Routers pass on the status of the provider behind them as its code. */
export function failedStream(error: unknown, apiKey?: string): ProviderError {
  const account = scrub(wordsOf(error), apiKey);
  const stated = isObject(error) ? Number(error.statusCode ?? error.code) : Number.NaN;
  const status = stated >= 400 && stated < 600 ? stated : undefined;
  const code = classify(status, account);
  return new ProviderError(code, account, { outage: code === 'overloaded' });
}

function classify(status: number | undefined, account: string): ModelErrorCode {
  if (status === 402 || OUT_OF_MONEY.test(account)) return 'insufficient_credits';
  // Rate limits speak of tokens too, so they come before overflow.
  if (status === 429 || (status === undefined && RATE_LIMIT.test(account))) return 'rate_limited';
  if (status === 413 || OVERFLOW.some((sign) => sign.test(account))) return 'context_overflow';
  if (status !== undefined && status < 500) return 'llm_error';
  return status === 503 || status === 529 || OVERLOAD.test(account) ? 'overloaded' : 'llm_error';
}

function askedDelayMs(headers: Headers, body: string): number | undefined {
  const header = String(headers['retry-after']);
  const delayMs = [
    Number(headers['retry-after-ms']),
    Number(header) * 1000,
    Date.parse(header) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.max(0, delayMs);
}

/** The fields in which providers explain an error. Others may echo the request, and with it the chat. */
const EXPLAINING = 'error type code error_code status param loc message msg detail details metadata raw'.split(' ');

function wordsOf(value: unknown, depth = 6): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  if (depth === 0) return '';
  const fields: (Json | undefined)[] = isObject(value) ? EXPLAINING.map((name) => value[name]) : [];
  return (Array.isArray(value) ? value.slice(0, 32) : fields)
    .map((item) => wordsOf(item, depth - 1))
    .filter(Boolean)
    .join(' ');
}

function scrub(text: string, apiKey?: string): string {
  const withoutKey = apiKey && apiKey.length >= 4 ? text.replaceAll(apiKey, '[key]') : text;
  const scrubbed = cut(withoutKey, 2 * ACCOUNT_CHARS)
    .replace(/\b(sk-|AIza|Bearer )[\w*.~+/=-]+/g, '[key]')
    .replace(/\bhttps?:\/\/[^\s"']+/gi, '[url]')
    // Python servers quote the input that they refuse, and llama.cpp the answer that it cannot parse.
    .replace(/(['"]input['"]:|input_value=|(?<=Failed to parse input) at pos).*/s, '');
  return oneLine(scrubbed, ACCOUNT_CHARS);
}
