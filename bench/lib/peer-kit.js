import { textStream } from './http.js';

export const headersFor = (token) => ({ authorization: `Bearer ${token}` });

/**
 * Runs `work` with a visitor's connection. With `cached` it is kept for good. Otherwise it is opened for the
 * request and closed after it, as each peer's docs show.
 */
export function connections(cached, connect) {
  const kept = new Map();
  return async (token, work) => {
    const opening = kept.get(token) ?? connect(token);
    if (cached) kept.set(token, opening);
    const connection = await opening;
    await work(connection);
    if (!cached) await connection.close();
  };
}

/** Straight to the response, which costs a peer less than its own stream format. */
export async function streamDeltas(response, items, textOf = (item) => item) {
  const text = textStream(response);
  for await (const item of items) text.write(textOf(item));
  text.end();
}

const PROVIDERS = {
  compatible: async (settings) =>
    (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
      ...settings,
      name: 'bench',
      includeUsage: true,
    }),
  anthropic: async (settings) => (await import('@ai-sdk/anthropic')).createAnthropic(settings),
  openai: async (settings) => (await import('@ai-sdk/openai')).createOpenAI(settings),
  google: async (settings) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings),
};

/** The mock as a model of the AI SDK, which is what Mastra and CopilotKit take too. */
export const sdkModel = async ({ provider, url, name }) =>
  (await PROVIDERS[provider]({ baseURL: url, apiKey: 'unused' }))(name);
