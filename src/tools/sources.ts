import type { Visitor } from '../platform/identity/visitor.ts';
import type { OpenPage } from '../protocol/apps.ts';
import type { JsonObject } from '../util/json.ts';
import type { Source } from './source.ts';
import type { Channel } from './traits.ts';

/** A tool that the visitor's page runs. */
export interface PageTool {
  name: string;
  description?: string;
  parameters?: JsonObject;
  readOnly?: boolean;
  /** Asks before every call. */
  confirmation?: boolean;
}

/** What a source may know of the turn that it serves. */
interface SourceContext {
  chatId: string;
  channel: Channel;
  /** ASCII-only JSON. */
  pageContext?: string;
  pageTools?: PageTool[];
  appPages?: OpenPage[];
  onNotice(code: 'page_context_dropped' | 'client_tool_dropped', message: string): void;
}

/** A visitor's sources for one turn. Each kind of source has one provider, which `server/runtime.ts` lists. */
export type SourceProvider = (visitor: Visitor, context: SourceContext) => Source[] | Promise<Source[]>;

/** Where two sources offer the same name, the earlier provider's wins. */
export function combineProviders(providers: readonly SourceProvider[]): SourceProvider {
  return async (visitor, context) => {
    const sources = await Promise.all(providers.map((provider) => provider(visitor, context)));
    return sources.flat().filter(({ clientId }) => !visitor.onlyApp || clientId === visitor.onlyApp);
  };
}
