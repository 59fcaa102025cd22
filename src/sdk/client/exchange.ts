import { connectionLost, refusal } from './errors.ts';

/** Otherwise Chromium makes a second tab's request wait for the first one's reply. Node's types lack the option. */
const UNCACHED = { cache: 'no-store' } as const;

export interface Ask {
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

/** One request. A refusal, a broken connection and `silenceMs` without a byte all reject with a `ClientError`. */
export async function exchange(
  url: string,
  { method, body, headers, signal }: Ask & { signal: AbortSignal },
  silenceMs: number,
): Promise<Reply> {
  const silence = new AbortController();
  async function heard<Value>(waiting: Promise<Value>): Promise<Value> {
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
  const response = await heard(
    fetch(url, {
      method,
      headers: { ...headers, ...(isJson && { 'content-type': 'application/json' }) },
      body: isJson ? JSON.stringify(body) : (body as FormData | undefined),
      credentials: 'omit',
      ...UNCACHED,
      signal: AbortSignal.any([signal, silence.signal]),
    }),
  );
  async function* chunks(): AsyncGenerator<string> {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const { done, value } = await heard(reader.read());
      if (done) return;
      yield value;
    }
  }
  const reply = { status: response.status, chunks: chunks() };
  if (!response.ok) throw refusal(response, await readText(reply));
  return reply;
}
