import type { Dispatcher } from 'undici';
import type { Log } from '../../infra/log.ts';
import type { Endpoint } from '../endpoint.ts';
import { badRequestReason } from '../failure.ts';
import { GEMINI_DIALECT } from '../gemini-dialect.ts';
import type { Model } from '../model.ts';
import { toolOffer } from '../offer.ts';
import type { Dialect } from '../schema.ts';
import type { HostedSetting } from '../settings.ts';
import { exchange } from './exchange.ts';
import { detectQuirk, type Quirk } from './quirks.ts';
import { ReplyReader } from './reply.ts';
import { encodeRequest, encodeTool } from './request.ts';

const MAX_TOOLS = 128;
const MAX_GRAMMAR_REPEATS = 1_000;

/** Routers pass on Anthropic's rule for names, and llama.cpp compiles schemas to a grammar. */
const DIALECT: Dialect = {
  propertyName: /^[\w.-]{1,64}$/,
  keeps(keyword, value) {
    // If llama.cpp cannot compile one pattern, even \d, it drops the grammar of every tool.
    if (keyword === 'pattern') return false;
    return !/^m(in|ax)(Length|Items)$/.test(keyword) || Number(value) <= MAX_GRAMMAR_REPEATS;
  },
};

interface Options {
  id: string;
  setting: HostedSetting;
  endpoint: Endpoint;
  dispatcher: Dispatcher;
  log: Log;
}

/** Speaks OpenAI's Chat Completions to any server that imitates it. */
export function compatibleStream({ id, setting, endpoint, dispatcher, log }: Options): Model['stream'] {
  const { baseUrl, apiKey, secrets } = endpoint;
  const dialect = /gemini/i.test(setting.name) ? GEMINI_DIALECT : DIALECT;
  const withTools = toolOffer({ modelId: id, dialect, maxTools: MAX_TOOLS, encode: encodeTool, log });
  const target = {
    origin: baseUrl.origin,
    path: `${baseUrl.pathname}/chat/completions${baseUrl.search}`,
    headers: {
      'content-type': 'application/json',
      accept: 'text/event-stream, application/json',
      'user-agent': 'turnpike',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
      ...endpoint.headers,
    },
    secrets,
  };
  // Claude caches only what is marked, also behind a router. Other models cache unasked.
  let knownQuirks: readonly Quirk[] = /claude/i.test(setting.name) ? [] : ['no_cache_marks'];

  return (request, onDelta) =>
    withTools(request.tools, async (tools) => {
      for (let quirks = knownQuirks; ; ) {
        const reader = new ReplyReader({ tools, secrets, onDelta, onProgress: request.onProgress });
        try {
          const body = encodeRequest({ modelId: id, setting, request, tools, quirks });
          await exchange(dispatcher, target, body, request.signal, reader);
          // Remember the quirks that led to an answer, except `stale_history`, which applies to one chat only.
          if (quirks !== knownQuirks) knownQuirks = quirks.filter((quirk) => quirk !== 'stale_history');
          return reader.reply();
        } catch (error) {
          const quirk = detectQuirk(badRequestReason(error), quirks);
          if (!quirk) throw error;
          log.info({ model: id, quirk }, 'request adapted to the server');
          quirks = [...quirks, quirk];
        }
      }
    });
}
