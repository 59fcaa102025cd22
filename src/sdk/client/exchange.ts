import { connectionLost, errorFromResponse } from './errors.ts';

/** With caching on, Chromium makes a second tab's request wait for the first. Node's types lack this option. */
const NO_CACHE = { cache: 'no-store' } as const;

export interface RequestOptions {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  silenceMs?: number;
}

export interface Reply {
  status: number;
  /** The body as it arrives. */
  chunks: AsyncIterable<string>;
}

export async function readText({ chunks }: Reply): Promise<string> {
  let text = '';
  for await (const chunk of chunks) text += chunk;
  return text;
}

/** Sends a request. An error status, a broken connection or `silenceMs` without data rejects with a `ClientError`. */
export async function exchange(
  url: string,
  { method, body, headers, signal }: RequestOptions & { signal: AbortSignal },
  silenceMs: number,
): Promise<Reply> {
  const silence = new AbortController();
  async function withIdleTimeout<Value>(waiting: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => silence.abort(), silenceMs);
    try {
      const value = await waiting;
      signal.throwIfAborted();
      return value;
    } catch (cause) {
      throw signal.aborted ? signal.reason : connectionLost(cause);
    } finally {
      clearTimeout(timer);
    }
  }

  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await withIdleTimeout(
    fetch(url, {
      method,
      headers: { ...headers, ...(isJson && { 'content-type': 'application/json' }) },
      body: isJson ? JSON.stringify(body) : (body as FormData | undefined),
      credentials: 'omit',
      ...NO_CACHE,
      signal: AbortSignal.any([signal, silence.signal]),
    }),
  );
  async function* chunks(): AsyncGenerator<string> {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const { done, value } = await withIdleTimeout(reader.read());
      if (done) return;
      yield value;
    }
  }
  const reply = { status: response.status, chunks: chunks() };
  if (!response.ok) throw errorFromResponse(response, await readText(reply));
  return reply;
}
