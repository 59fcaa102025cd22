import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { anthropic } from './models/anthropic.ts';
import { compatible } from './models/compatible.ts';
import { google } from './models/google.ts';
import { openai } from './models/openai.ts';
import { Refusal } from './models/rules.ts';

const PROTOCOLS = { compatible, anthropic, openai, google };

export const WIRES = Object.keys(PROTOCOLS);

let started = 0;

/**
 * Starts a model on loopback that answers 400 to what the real service refuses, and asks `respond(request, index)`
 * about the rest. `respond` returns one of:
 *
 * - a string, or `{text, reasoning, calls: [{name, input}], end}`. `text` may be a list or an async iterable of deltas;
 *   an `input` that is a string is sent as it is; `end` is `length`, `error` (inside the stream) or `cut`
 * - `{status, body, headers}`
 * - `{raw(response)}`
 *
 * `requests` lists what reached `respond`, and `refusals` the 400s given in its place.
 */
export async function startModel(respond, { wire = 'compatible', name = undefined } = {}) {
  const protocol = PROTOCOLS[wire]();
  const id = `${wire}/${name ?? `${protocol.modelName}-mock${++started}`}`;
  const apiKey = `test-key-${wire}-0123456789`;
  const requests = [];
  const refusals = [];

  async function serve(incoming, response) {
    const { headers, url } = incoming;
    const body = await json(incoming);
    let request;
    try {
      if (!protocol.path.test(url)) throw new Refusal(`No route for ${url}`, 404);
      if (!headers[protocol.keyHeader]?.endsWith(apiKey)) {
        throw new Refusal(`Incorrect API key provided: ${headers[protocol.keyHeader]}`, 401);
      }
      request = {
        body,
        headers,
        port: incoming.socket.remotePort,
        ...summarise(protocol.read(body, headers)),
        aborted: false,
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.message);
      return sendJson(response, error.status, protocol.error(error.message, error.status));
    }
    response.on('close', () => {
      request.aborted = !response.writableEnded;
    });
    const answer = (await respond(request, requests.push(request) - 1)) ?? '';
    if (answer.raw) return answer.raw(response);
    if (answer.status) {
      const errorBody = answer.body ?? protocol.error('The mock failed as told.', answer.status);
      return sendJson(response, answer.status, errorBody, answer.headers);
    }
    const { text = [], calls = [], ...rest } = typeof answer === 'string' ? { text: answer } : answer;
    const reply = { ...rest, calls, text: typeof text === 'string' ? [text].filter(Boolean) : text };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const event of protocol.write(reply, body)) {
      if (response.destroyed) return;
      const data = typeof event === 'string' ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
    }
    response.end();
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      // A request that its sender gave up on is no fault of the test; anything else should fail it.
      response.destroy();
      if (error.code !== 'ECONNRESET') throw error;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });

  const baseUrl = `http://127.0.0.1:${server.address().port}${protocol.basePath}`;
  const env = { TURNPIKE_MODELS: id, [protocol.urlVariable]: baseUrl, [protocol.keyVariable]: apiKey };
  return { setting: { id, baseUrl, apiKey }, env, requests, refusals };
}

/** `entries` are the user's messages, as `{user, images}`, and tool results, as `{result}`, in order. */
function summarise({ instructions, tools, entries }) {
  const results = (list) => list.filter((entry) => 'result' in entry).map((entry) => entry.result);
  const userTexts = entries.filter((entry) => 'user' in entry).map((entry) => entry.user);
  return {
    instructions,
    tools: tools.map((tool) => tool.name),
    schemas: Object.fromEntries(tools.map((tool) => [tool.name, tool.schema])),
    userTexts,
    images: entries.flatMap((entry) => entry.images ?? []),
    lastUserText: userTexts.at(-1),
    results: results(entries.slice(entries.findLastIndex((entry) => 'user' in entry))),
    allResults: results(entries),
  };
}

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}
