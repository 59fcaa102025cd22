import type { Log } from '../../infra/log.ts';
import type { JsonObject } from '../../util/json.ts';
import { badRequestReason } from '../failure.ts';

const ABOUT_CACHE_MARKS = /cache[_ ]?(point|control|breakpoint)|prompt caching/i;
const ABOUT_TOOL_LOADING = /defer_loading|tool[_ ](reference|search)|\binput[.[]\d+\]?\.tools\b/i;
const ABOUT_REASONING = /thinking|thought|signature|reasoning|encrypted|effort|output_config|\bbeta\b/i;
/** Such a refusal is about one chat: a signature may belong to another account, and another model's call has none. */
const ABOUT_HISTORY = /signature|encrypted|\b(messages|input|contents)[.[]\d|\b(item|blocks?|tool_use)\b/i;

/** The parts of a request that it can do without. */
export interface Terms {
  /** The options that ask for reasoning, or for the least of it. */
  reasoning?: JsonObject;
  /** Whether the model's earlier reasoning goes back to it. */
  sendsReasoning: boolean;
  marksCache: boolean;
  /** Whether found tools go in the search's result, where the model can take them so. */
  loadsTools: boolean;
}

interface Options {
  modelId: string;
  waysToAsk(wanted: boolean): JsonObject[];
  log: Log;
}

/**
 * Sends a request again, on plainer terms, while the provider refuses its reasoning, its cache marks or its loaded
 * tools. A setting is given up for later requests only once a request without it has been accepted.
 */
export function negotiator({ modelId, waysToAsk, log }: Options) {
  const ways = { on: waysToAsk(true), off: waysToAsk(false) };
  let marksCache = true;
  let loadsTools = true;

  return async <Opened>(wanted: boolean, send: (terms: Terms) => Promise<Opened>): Promise<Opened> => {
    const mode = wanted ? 'on' : 'off';
    let untried = ways[mode];
    let terms: Terms = { reasoning: untried[0], sendsReasoning: true, marksCache, loadsTools };
    for (;;) {
      try {
        const opened = await send(terms);
        if (terms.sendsReasoning && untried.length < ways[mode].length) ways[mode] = untried;
        marksCache &&= terms.marksCache;
        loadsTools &&= terms.loadsTools;
        return opened;
      } catch (error) {
        const reason = badRequestReason(error) ?? '';
        const report = (message: string) => log.warn({ model: modelId, reason }, message);
        if (terms.loadsTools && ABOUT_TOOL_LOADING.test(reason)) {
          report('request sent again with found tools in the list');
          terms = { ...terms, loadsTools: false };
        } else if (terms.marksCache && ABOUT_CACHE_MARKS.test(reason)) {
          report('request sent again without cache marks');
          terms = { ...terms, marksCache: false };
        } else if (!terms.sendsReasoning || !ABOUT_REASONING.test(reason)) throw error;
        else if (terms.reasoning && !ABOUT_HISTORY.test(reason)) {
          report('request sent again with another reasoning setting');
          untried = untried.slice(1);
          terms = { ...terms, reasoning: untried[0] };
        } else {
          report('request sent again without reasoning');
          terms = { ...terms, reasoning: undefined, sendsReasoning: false };
        }
      }
    }
  };
}
