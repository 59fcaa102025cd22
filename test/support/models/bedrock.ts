import { createHash, createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { listen } from '../oauth.ts';
import { fragments, token, USAGE } from './rules.ts';

export const AWS_KEYS = { AWS_ACCESS_KEY_ID: 'AKIATEST', AWS_SECRET_ACCESS_KEY: 'test-secret' };

function uint(value, bytes = 4) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

/** One event in AWS's binary event stream. */
export function frame(type, payload, kind = 'event') {
  const header = (name, value) => [uint(name.length, 1), name, uint(7, 1), uint(value.length, 2), value];
  const headers = Buffer.concat(
    [...header(':message-type', kind), ...header(`:${kind}-type`, type)].map((part) => Buffer.from(part)),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([uint(headers.length + body.length + 16), uint(headers.length)]);
  const message = Buffer.concat([prelude, uint(crc32(prelude)), headers, body]);
  return Buffer.concat([message, uint(crc32(message))]);
}

/** Checks a Signature Version 4 against the request as it arrived, and returns its key's id and scope. */
function signerOf({ headers, url }, body) {
  const [, keyId, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(.*), SignedHeaders=(.*), Signature=(.*)$/.exec(headers.authorization) ?? [];
  if (!signature) return undefined;
  const hash = (value) => createHash('sha256').update(value).digest('hex');
  const hmac = (key, value) => createHmac('sha256', key).update(value).digest();
  const lines = names.split(';').map((name) => `${name}:${headers[name]}`);
  const canonical = ['POST', url.replaceAll('%', '%25'), '', ...lines, '', names, hash(body)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${AWS_KEYS.AWS_SECRET_ACCESS_KEY}`);
  const expected = hmac(key, ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash(canonical)].join('\n'));
  return expected.toString('hex') === signature ? `${keyId} ${scope.slice(9)}` : undefined;
}

function* framesOf({ text = [], reasoning = undefined, calls = [] }) {
  let contentBlockIndex = 0;
  const delta = (change) => frame('contentBlockDelta', { contentBlockIndex, delta: change });
  const stop = () => frame('contentBlockStop', { contentBlockIndex: contentBlockIndex++ });
  yield frame('messageStart', { role: 'assistant' });
  if (reasoning) {
    yield delta({ reasoningContent: { text: reasoning } });
    yield delta({ reasoningContent: { signature: 'signed' } });
    yield stop();
  }
  for (const piece of [text].flat()) yield delta({ text: piece });
  if (text.length > 0) yield stop();
  for (const { name, input } of calls) {
    yield frame('contentBlockStart', { contentBlockIndex, start: { toolUse: { toolUseId: token('tooluse_'), name } } });
    for (const piece of fragments(input)) yield delta({ toolUse: { input: piece } });
    yield stop();
  }
  yield frame('messageStop', { stopReason: calls.length > 0 ? 'tool_use' : 'end_turn' });
  const { promptTokens, completionTokens: outputTokens, cachedTokens: cacheReadInputTokens } = USAGE;
  const inputTokens = promptTokens - cacheReadInputTokens;
  yield frame('metadata', { usage: { inputTokens, outputTokens, cacheReadInputTokens } });
}

/** Bedrock's `ConverseStream` on loopback. `respond` answers as it does for `startModel`. */
export async function startBedrock(respond) {
  const requests = [];
  const baseUrl = await listen(async (incoming, response) => {
    const { headers, url } = incoming;
    const sent = await text(incoming);
    const signer = headers.authorization === 'Bearer bedrock-key' ? 'key' : signerOf(incoming, sent);
    const request = { body: JSON.parse(sent), headers, url, signer };
    const refusal = { status: 403, body: { message: 'The request signature does not match.' } };
    const answer = signer ? respond(request, requests.push(request) - 1) : refusal;
    if (answer.status) return response.writeHead(answer.status).end(JSON.stringify(answer.body));
    response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    if (answer.raw) return answer.raw(response);
    for (const event of framesOf(typeof answer === 'string' ? { text: answer } : answer)) response.write(event);
    response.end();
  });
  return { baseUrl, requests };
}
