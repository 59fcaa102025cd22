import type { SourceLimits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import type { JsonObject } from '../../util/json.ts';
import { builtinSources, defineTool, FUNCTION_TRAITS } from '../functions/source.ts';
import type { Source } from '../source.ts';
import type { SourceProvider } from '../sources.ts';
import type { SourceTraits } from '../traits.ts';
import { searchRequestSchema } from './article.ts';
import type { KnowledgeSearch } from './search.ts';

const KNOWLEDGE_TRAITS: SourceTraits = { ...FUNCTION_TRAITS, results: 'trusted', citable: true, selfContained: true };

const DESCRIPTION =
  "Searches this product's help articles. Use it before you answer how something works, how to do something, or what " +
  'a policy is. After each statement that rests on a passage, cite its ref as [^ref].';
const FOUND =
  'Answer from these passages alone, and cite each that you use as [^ref], with no list of sources. ' +
  'If they do not answer the question, search with other words, or say that the help articles do not cover it.';
const NOTHING = 'Nothing matched. Try other words, or say that the help articles do not cover this. Do not guess.';

/** `search_knowledge`, for a visitor whose tenant has any article to search. */
export function knowledgeProvider(knowledge: KnowledgeSearch, limits: SourceLimits, log: Log): SourceProvider {
  const search = defineTool({
    name: 'search_knowledge',
    title: 'Search help articles',
    description: DESCRIPTION,
    inputSchema: searchRequestSchema,
    readOnly: true,
    async run(request, { visitor, signal }) {
      const { fromTenant, ...found } = await knowledge.search(visitor.tenantId, request, signal);
      return { fromTenant, data: { ...found, hint: found.passages.length > 0 ? FOUND : NOTHING } };
    },
  });
  let sources: ReturnType<typeof builtinSources> | undefined;

  return (visitor, { chatId }) => {
    if (!visitor.hasKnowledge) return [];
    sources ??= builtinSources([search], limits, log);
    const source = sources(visitor, chatId) as Source & Required<Pick<Source, 'call'>>;
    const call: Source['call'] = async (...request) => {
      const outcome = await source.call(...request);
      if (outcome.kind !== 'ok') return outcome;
      const { fromTenant, data } = outcome.value as { fromTenant: boolean; data: JsonObject };
      return { kind: 'ok', value: { success: true, data }, mark: fromTenant ? 'untrusted' : undefined };
    };
    return [{ ...source, id: 'knowledge', traits: KNOWLEDGE_TRAITS, call }];
  };
}
