import { isUtf8 } from 'node:buffer';
import { isCharset } from '../../files/text.ts';
import { type Json, type JsonObject, MAX_JSON_DEPTH, parseJson } from '../../util/json.ts';
import { quoteInexactNumbers } from '../../util/numbers.ts';
import { takeMedia } from '../mcp/media.ts';
import { mediaNote, sanitize, sanitizeText } from '../mcp/sanitize.ts';
import type { Secrets } from '../mcp/secrets.ts';
import type { CallOutcome, ResultMedia } from '../source.ts';
import type { Exchange } from './exchange.ts';

/** Headers that say how to get the rest, or where a new thing is. Those that the operation declares are passed on too. */
const USEFUL_HEADER = /^(link|location|content-range)$|total|page|paginat|cursor|has-?more|next|continuation/;
const SECRET_HEADER = /cookie|authenticat|authorization/;
const TEXT_TYPE = /^text\/|json|xml|yaml|csv/i;
const WEB_PAGE = /^\s*<(!doctype html|html)/i;
/** These ask for the same request at another address. Any other redirect may be the answer to finished work. */
const RESEND_STATUSES = [307, 308];
/** Proxies answer these when the server behind them is slow. */
const TIMEOUT_STATUSES = [408, 499];

interface Call {
  /** The API's name. */
  name: string;
  isRead: boolean;
  path: string;
  replyHeaders: readonly string[];
  secrets: Secrets;
}

/** A write has failed only if the reply shows that nothing happened. */
export async function outcomeOf(reply: Exchange, call: Call): Promise<CallOutcome> {
  const { sent, status, headers, failure } = reply;
  const { name, isRead, secrets } = call;
  const problem = <Kind extends 'failed' | 'lost'>(kind: Kind, cause: string) => ({
    kind,
    error: `${name} ${cause}.`,
    cause,
  });
  const isSuccess = status >= 200 && status < 300;
  const isRefusal = status >= 400 && status < 500 && !TIMEOUT_STATUSES.includes(status);
  if (failure?.code === 'too_large' && isSuccess) {
    const note = `${name} ${failure.message}, so its reply was not read.`;
    if (isRead) return { kind: 'failed', error: `${note} Ask for less.`, cause: failure.message };
    return { kind: 'ok', value: { status, body: note } };
  }
  if (failure && !isRefusal) {
    return sent ? problem('lost', failure.message) : { ...problem('failed', failure.message), unserved: true };
  }
  if (status >= 300 && status < 400 && status !== 304) {
    const kind = isRead || RESEND_STATUSES.includes(status) ? 'failed' : 'lost';
    return problem(kind, `answered with a redirect (HTTP ${status}), which is never followed`);
  }

  const text = textOf(reply);
  const isWebPage = WEB_PAGE.test(text ?? '');
  if (status >= 400) {
    const pause = headers['retry-after'] ? ` (Retry-After: ${headers['retry-after']})` : '';
    const said = text?.trim() && !isWebPage ? `: ${text.trim()}` : '.';
    const cause = `answered HTTP ${status}`;
    const error = sanitizeText(`${name} ${cause}${pause}${said}`, secrets);
    return { kind: isRefusal ? 'failed' : 'lost', error, cause };
  }
  // A sign-in page, or a front end that answers every path, says 200 without having done anything.
  if (isWebPage && !isRead) return problem('lost', 'answered with a web page, and not as an API');

  const { body, ...media } = text === undefined ? await readFile(reply, call) : { body: bodyValue(text, reply) };
  // The headers come before the body, where cutting a long result does not reach them.
  const value = { status, headers: usefulHeaders(reply, call), body };
  return { kind: 'ok', value: sanitize(value, secrets, MAX_JSON_DEPTH), ...media };
}

/** Undefined if the body is not text. */
function textOf({ headers, body }: Exchange): string | undefined {
  const type = String(headers['content-type']);
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1] ?? '';
  const isText =
    TEXT_TYPE.test(type.replace(/openxml/i, '')) || (!/pdf/i.test(type) && isUtf8(body) && !body.includes(0));
  return isText ? new TextDecoder(isCharset(charset) ? charset : 'utf-8').decode(body) : undefined;
}

/** A number that a double would round, such as a 64-bit id, becomes a string of its digits. */
function bodyValue(text: string, { headers }: Exchange): Json {
  if (text === '') return null;
  const value = /json/i.test(String(headers['content-type'])) || /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  if (value === undefined) return text;
  const exact = quoteInexactNumbers(text);
  return exact === text ? value : JSON.parse(exact);
}

async function readFile({ headers, body }: Exchange, { path, secrets }: Call): Promise<ResultMedia & { body: Json }> {
  const mimeType = String(headers['content-type'] ?? 'application/octet-stream');
  const uri = /filename="?([^";]+)/i.exec(String(headers['content-disposition']))?.[1] ?? path;
  const blob = body.toString('base64');
  const { blocks, ...media } = await takeMedia([{ type: 'resource', resource: { uri, mimeType, blob } }], secrets);
  return { body: typeof blocks[0] === 'string' ? blocks[0] : mediaNote('File', mimeType, blob), ...media };
}

function usefulHeaders({ headers }: Exchange, { replyHeaders }: Call): JsonObject {
  const useful = Object.entries(headers).filter(
    ([name]) => (USEFUL_HEADER.test(name) || replyHeaders.includes(name)) && !SECRET_HEADER.test(name),
  );
  return Object.fromEntries(useful.map(([name, value]) => [name, [value].flat().join(', ')]));
}
