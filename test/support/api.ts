import { createParser } from 'eventsource-parser';
import { Agent, request as httpRequest } from 'undici';

// A connection kept from before a restart would fail the next request.
const dispatcher = new Agent({ pipelining: 0 });

/** A reply that is still streaming. `events` grows as it is read, and each has its SSE id as `sseId`. */
function follow(response, abort) {
  const events = [];
  const stream = { status: response.status, headers: response.headers, events, raw: '', hangUp: () => abort.abort() };
  let notify = () => {};
  let ended = false;
  const parser = createParser({
    onEvent: ({ id, data }) => data === '[DONE]' || events.push({ ...JSON.parse(data), sseId: id }),
  });
  const reading = (async () => {
    const decoder = new TextDecoder();
    for await (const bytes of response.body) {
      const text = decoder.decode(bytes, { stream: true });
      stream.raw += text;
      parser.feed(text);
      notify();
    }
  })()
    .catch(() => {})
    .finally(() => {
      ended = true;
      notify();
    });

  return Object.assign(stream, {
    /** The first event of this type, or for which this function holds. */
    async until(wanted) {
      for (;;) {
        const found = events.find((event) => (typeof wanted === 'string' ? event.type === wanted : wanted(event)));
        if (found) return found;
        if (ended) throw new Error(`The stream ended without ${wanted}:\n${stream.raw}`);
        await new Promise<void>((resolve) => {
          notify = resolve;
        });
      }
    },
    /** The whole turn, once the stream has ended. A refusal has its JSON in `body`. */
    async finished() {
      await reading;
      const all = (type) => events.filter((event) => event.type === type);
      const joined = (type) => all(type).reduce((text, event) => text + event.delta, '');
      return {
        ...stream,
        body: response.status >= 400 ? JSON.parse(stream.raw) : undefined,
        all,
        types: events.map((event) => event.type),
        text: joined('text.delta'),
        reasoning: joined('reasoning.delta'),
        calls: all('tool.call'),
        cards: all('tool.call').filter((call) => call.confirmation),
        results: all('tool.result'),
        notices: all('notice'),
        error: all('error')[0],
        end: all('message.end')[0],
      };
    },
  });
}

/** Turnpike's HTTP API, as a host and its visitors call it. */
export function apiAt(url, hostKey) {
  // Not `fetch`, whose web streams cost more than most of what is tested.
  async function send(token, method, path, body, { headers = {}, signal = undefined } = {}) {
    const reply = await httpRequest(url + path, {
      method,
      signal,
      dispatcher,
      headers: {
        authorization: `Bearer ${token}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: reply.statusCode, headers: new Headers(reply.headers), body: reply.body };
  }

  const requestWith = (token) => async (method, path, body?, headers?) => {
    const response = await send(token, method, path, body, { headers });
    const text = await response.body.text();
    return { ...response, body: text ? JSON.parse(text) : undefined };
  };

  /** Unless a body says otherwise, everything happens in the chat "chat". */
  function withToken(token) {
    const request = requestWith(token);
    async function stream(method, path, body?, headers?) {
      const abort = new AbortController();
      return follow(await send(token, method, path, body, { headers, signal: abort.signal }), abort);
    }
    const open = (body, headers?) => stream('POST', '/sveda/stream', { chatId: 'chat', ...body }, headers);
    const turn = async (body, headers?) => (await open(body, headers)).finished();
    return {
      token,
      request,
      stream,
      open,
      turn,
      say: (prompt, more = {}) => turn({ prompt, ...more }),
      decide: (card, decision = 'approve', more = {}) =>
        turn({ toolDecisions: [{ toolCallId: card.toolCallId, decision }], ...more }),
      rejoin: (headers = {}, chatId = 'chat') => stream('GET', `/sveda/stream/${chatId}`, undefined, headers),
      stop: (chatId = 'chat') => request('POST', `/sveda/stream/${chatId}/stop`),
      history: async (chatId = 'chat') =>
        (await request('GET', `/sveda/chat-histories/${encodeURIComponent(chatId)}`)).body.history,
    };
  }

  const host = requestWith(hostKey);
  return {
    url,
    host,
    withToken,
    /** Mints a token. `server` is an MCP server to attach, with the token "mcp-token" unless the fields give one. */
    async visitor({ server = undefined, ...fields } = {}) {
      const attached = server && { host_mcp_url: server.url, host_mcp_token: 'mcp-token' };
      const minted = await host('POST', '/sveda/embed/token', { visitor_id: 'visitor', ...attached, ...fields });
      if (minted.status !== 200) throw new Error(`Mint was refused: ${JSON.stringify(minted.body)}`);
      return withToken(minted.body.token);
    },
  };
}
