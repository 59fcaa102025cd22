import { z } from 'zod';
import type { SourceLimits } from '../../infra/limits.ts';
import { cut } from '../../util/text.ts';
import { BUILTIN, listBuiltins } from '../functions/source.ts';
import type { Listing, Source, Tool } from '../source.ts';
import type { EmbeddingIndex } from './embedding-index.ts';
import { rankTools } from './ranking.ts';

/** Enough to choose by; the whole description comes with the tool. */
const SUMMARY_CHARS = 300;

const inputSchema = z.object({
  query: z.string().describe('Keywords, or an exact name.'),
  domains: z.array(z.string()).optional().describe('Only these, as results name them.'),
  limit: z.int().optional().describe('1 to 24; 8 by default.'),
});

export const SEARCH_TOOL = listBuiltins([
  {
    name: 'search_agent_tools',
    title: 'Find tools',
    description: 'Finds more tools to call. Search before you say that you cannot do something.',
    inputSchema,
    readOnly: true,
  },
]).tools[0] as Tool;

interface Pool {
  listings: readonly Listing[];
  /** Whether this visitor may use the tool. */
  isSearchable(tool: Tool): boolean;
  memory: { found: string[] };
  limits: SourceLimits;
  /** Present where an embedding model is configured. */
  embeddings?: EmbeddingIndex;
}

/** Runs searches over one turn's large catalog, and remembers the finds for the rest of the chat. */
export function searchSource({ listings, isSearchable, memory, limits, embeddings }: Pool): Source {
  return {
    ...BUILTIN,
    id: 'search',
    traits: { ...BUILTIN.traits, results: 'trusted', needsNoPermission: true },
    resultChars: limits.resultChars,
    list: async () => listBuiltins([]),
    async call(_tool, input, { signal }) {
      const { query, domains = [], limit = 8 } = inputSchema.parse(input);
      const { backend, hits } = await rankTools(listings, query, {
        embeddings,
        signal,
        limit: Math.min(Math.max(limit, 1), 24),
        accept: (tool) => isSearchable(tool) && (domains.length === 0 || domains.includes(tool.domain)),
      });
      const names = hits.map(({ tool }) => tool.name);
      const earlier = memory.found.filter((name) => !names.includes(name));
      // The best find goes last, where it is the last to be pushed out.
      memory.found = [...earlier, ...names.toReversed()].slice(-limits.offeredTools);
      const tools = hits.map(({ tool: { name, domain, mode, description }, score }) => ({
        name,
        domain,
        mode,
        description: cut(description, SUMMARY_CHARS),
        score: Math.round(score * 100) / 100,
      }));
      const hint = names.length > 0 ? 'These tools can be called now.' : 'Nothing matched. Try other words.';
      return {
        kind: 'ok',
        value: { success: true, data: { tools, activated_tools: names, backend, hint } },
      };
    },
  };
}

const findsSchema = z.object({ data: z.object({ activated_tools: z.array(z.string()) }) });

/** Reads a search's stored result, which a hook may have replaced. */
export const namesFoundIn = (value: unknown): string[] => findsSchema.safeParse(value).data?.data.activated_tools ?? [];
