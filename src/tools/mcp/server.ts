import type { Reach } from '../../infra/egress/index.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import type { JsonObject } from '../../util/json.ts';
import type { Listing, Source } from '../source.ts';

interface Refusal {
  status: number;
  /** The `WWW-Authenticate` header. */
  challenge?: string;
  /** The request's headers. */
  sent: Record<string, string>;
  isRetry: boolean;
}

/** One remote MCP server, as one visitor reaches it in one turn. */
export interface RemoteServer extends Pick<Source, 'id' | 'traits' | 'ruleName' | 'name'> {
  url: string;
  reach: Reach;
  /** The slug put before tool names. */
  prefix?: string;
  limits: Omit<SourceLimits, 'offeredTools' | 'offeredBytes'>;
  /** Sessions, cached lists and backoffs are never shared between scopes. */
  scope: string;
  /** If false, each list and call opens a handshake-era session of its own and ends it. */
  keepSession: boolean;
  /** The turn has no screen, so another turn is unlikely to follow soon. */
  unattended?: boolean;
  /** Credentials for one HTTP request, made as it is sent. `call` is set on `tools/call`. If it throws, nothing is sent. */
  headers(call?: { name: string; input: JsonObject }): Record<string, string> | Promise<Record<string, string>>;
  /** A header that holds a credential, whatever its name suggests. */
  secretHeader?: string;
  /** The request is made to find out whether the credentials are enough, so a refusal is no fault to warn of. */
  expectsRefusal?: boolean;
  /** Told of a 401 or a 403. True sends the request once more. It may throw a `Failure` that says what to do. */
  onRefused?(refusal: Refusal): Promise<boolean>;
  chatId?: string;
  /** ASCII-only JSON. */
  pageContext?: string;
  onNotice?(code: 'page_context_dropped', message: string): void;
  /** Called after each real fetch of the list. */
  onListed?(listing: Listing): void;
}
