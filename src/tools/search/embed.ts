import type { Dispatcher } from 'undici';
import { z } from 'zod';
import type { Env } from '../../infra/env.ts';
import { resolveEndpoint } from '../../models/endpoint.ts';
import { fetchThrough } from '../../models/sdk/fetch.ts';
import { type HostedSetting, modelSettingSchema } from '../../models/settings.ts';
import { untilAborted } from '../../util/abort.ts';
import { parseJson } from '../../util/json.ts';
import type { EmbeddingSetting } from './settings.ts';
import { unit } from './vectors.ts';

/** Small models take 512 tokens, and a token may be one byte. llama.cpp refuses a whole batch if one text is longer. */
const TEXT_BYTES = 500;

const replySchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.custom<number[]>(Array.isArray) })),
});

/** A vector of length 1 for each text. */
export type Embed = (texts: readonly string[], signal: AbortSignal) => Promise<Float32Array[]>;

/** Calls an OpenAI-compatible `/embeddings`. Throws `invalid_setting` at once if its key or URL is unusable. */
export function createEmbed({ id, baseUrl, apiKey }: EmbeddingSetting, env: Env, dispatcher: Dispatcher): Embed {
  const model = modelSettingSchema.parse({ id, baseUrl, apiKey }) as HostedSetting;
  const { baseUrl: url, apiKey: key, secrets } = resolveEndpoint(model, env);
  url.pathname = `${url.pathname.replace(/\/embeddings$/, '')}/embeddings`;
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  const post = fetchThrough(dispatcher, secrets);

  return async (texts, signal) => {
    const body = JSON.stringify({ model: model.name, input: texts.map(truncate), encoding_format: 'float' });
    // undici heeds a signal only once the connection is open.
    const response = await untilAborted(post(url, { headers, body, signal }), signal);
    const items = replySchema.safeParse(parseJson(await response.text())).data?.data;
    if (items?.length !== texts.length) throw new Error('The reply does not hold one embedding for each text.');
    return items.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => unit(embedding));
  };
}

function truncate(text: string): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(TEXT_BYTES)).read);
}
