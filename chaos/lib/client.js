import { request } from 'node:http';
import { createParser } from 'eventsource-parser';
import { HOST_KEY } from './stage.js';
import { until } from './util.js';

const SILENCE_MS = 60_000;

/** The requests that are under way. */
export const open = new Set();

/** One request, on a connection of its own. Never rejects: what came before a failure is kept, and `whole` is false. */
export function send(url, token, method, path, body, { onEvent, ...options } = {}) {
  const reply = { status: 0, events: [], whole: false };
  const parser = createParser({
    onEvent({ data }) {
      if (data === '[DONE]') return;
      reply.events.push(JSON.parse(data));
      onEvent?.(reply.events.at(-1));
    },
  });
  const headers = {
    authorization: `Bearer ${token}`,
    ...(body && { 'content-type': 'application/json' }),
    ...options.headers,
  };
  const outgoing = request(url + path, { method, agent: false, timeout: SILENCE_MS, ...options, headers });
  open.add(outgoing);
  return new Promise((resolve) => {
    outgoing.on('timeout', () => outgoing.destroy()).on('error', resolve);
    outgoing.on('response', (response) => {
      reply.status = response.statusCode;
      const isJson = response.headers['content-type']?.includes('json');
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        if (isJson) text += chunk;
        else parser.feed(chunk);
      });
      response.on('close', () => {
        reply.whole = response.complete;
        if (isJson && reply.whole) reply.body = JSON.parse(text);
        resolve();
      });
    });
    outgoing.end(JSON.stringify(body));
  }).then(() => open.delete(outgoing) && reply);
}

/** Asks until it gets an answer that is no failure of the server's. */
export function insist(anyUrl, token, method, path, body) {
  return until(`an answer to ${method} ${path}`, async () => {
    const reply = await send(await anyUrl(), token, method, path, body);
    return reply.whole && reply.status < 500 && reply;
  });
}

export async function asHost(anyUrl, method, path, body) {
  const reply = await insist(anyUrl, HOST_KEY, method, path, body);
  if (reply.status >= 300) throw new Error(`${method} ${path} answered ${JSON.stringify(reply.body)}.`);
  return reply.body;
}

export async function listAll(anyUrl, path) {
  const items = [];
  for (let query = ''; query !== undefined; ) {
    const { data, next_cursor } = await asHost(anyUrl, 'GET', `${path}?limit=500${query}`);
    items.push(...data);
    query = next_cursor ? `&cursor=${next_cursor}` : undefined;
  }
  return items;
}

export async function mintVisitor(anyUrl, shop, index, tenant_id = `tenant-${index % 4}`) {
  const who = { tenant_id, visitor_id: `visitor-${index}` };
  const server = { host_mcp_url: shop.url, host_mcp_token: 'mcp-token' };
  return { ...who, token: (await asHost(anyUrl, 'POST', '/sveda/embed/token', { ...who, ...server })).token };
}

export const cardsOf = (parts) => parts.filter((part) => part.choices);

export const endedWell = ({ whole, status, events }) =>
  whole &&
  status === 200 &&
  events.some(({ type, finishReason }) => type === 'message.end' && finishReason !== 'error');
