import type { Listing, Source, Tool } from '../../tools/source.ts';
import { SourceError } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { StoredView } from './stored-view.ts';

export type ViewServer = Source & Required<Pick<Source, 'readResource'>>;

/** The one source that a view may reach. An app's page has its server's id, but no resources. */
export function serverOf(view: StoredView, sources: readonly Source[]): ViewServer {
  const server = sources.find((source): source is ViewServer => source.id === view.sourceId && !!source.readResource);
  if (server) return server;
  throw new TurnpikeError('view_unavailable', "This view's server is no longer available to you.");
}

/** For a request to a view's server that failed. */
export function serverFailed(error: unknown): never {
  throw error instanceof SourceError ? new TurnpikeError('view_unavailable', error.message) : error;
}

export function toolsForViews({ tools, viewOnlyTools = [] }: Listing): Tool[] {
  return [...tools.filter((tool) => !tool.hiddenFromViews), ...viewOnlyTools];
}
