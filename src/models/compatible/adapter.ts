import type { Dispatcher } from 'undici';
import type { Log } from '../../infra/log.ts';
import type { Endpoint } from '../endpoint.ts';
import { complaintOf } from '../failure.ts';
import { GEMINI_DIALECT } from '../gemini-dialect.ts';
import type { Model } from '../model.ts';
import { ToolOffer } from '../offer.ts';
import type { Dialect } from '../schema.ts';
import type { HostedSetting } from '../settings.ts';
import { exchange } from './exchange.ts';
import { type Quirk, quirkBehind } from './quirks.ts';
import { ReplyReader } from './reply.ts';
import { encodeRequest, encodeTool } from './request.ts';

const MAX_TOOLS = 128;
const MAX_GRAMMAR_REPEATS = 1_000;

/** Routers pass on Anthropic's rule for names, and llama.cpp compiles schemas to a grammar. */
const DIALECT: Dialect = {
  propertyName: /^[\w.-]{1,64}$/,
  keeps(keyword, value) {
    // One pattern that llama.cpp cannot compile, and \d is enough, costs every tool its grammar.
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
  const { baseUrl, apiKey } = endpoint;
  const dialect = /gemini/i.test(setting.name) ? GEMINI_DIALECT : DIALECT;
  const offer = new ToolOffer({ modelId: id, dialect, maxTools: MAX_TOOLS, encode: encodeTool, log });
  const target = {
    origin: baseUrl.origin,
    path: `${baseUrl.pathname}/chat/completions${baseUrl.search}`,
    headers: {
      'content-type': 'application/json',
      accept: 'text/event-stream, application/json',
      'user-agent': 'turnpike',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    },
    apiKey,
  };
  let known: readonly Quirk[] = [];

  return (request, onDelta) =>
    offer.send(request.tools, async (tools) => {
      for (let quirks = known; ; ) {
        const reader = new ReplyReader({ tools, apiKey, onDelta, onProgress: request.onProgress });
        try {
          const body = encodeRequest({ modelId: id, setting, request, tools, quirks });
          await exchange(dispatcher, target, body, request.signal, reader);
          // Only what led to an answer is remembered, and nothing that one chat's history may have caused.
          if (quirks !== known) known = quirks.filter((quirk) => quirk !== 'stale_history');
          return reader.reply();
        } catch (error) {
          const quirk = quirkBehind(complaintOf(error), quirks);
          if (!quirk) throw error;
          log.info({ model: id, quirk }, 'request adapted to the server');
          quirks = [...quirks, quirk];
        }
      }
    });
}
