import type { JsonObject } from '../util/json.ts';
import type { CallView, ResultView } from './calls.ts';

/** The MIME type of an MCP App's page. */
export const VIEW_MIME_TYPE = 'text/html;profile=mcp-app';

export type ViewRef = NonNullable<ResultView['view']>;

export const DOMAIN_KINDS = ['connectDomains', 'resourceDomains', 'frameDomains', 'baseUriDomains'] as const;

/** The origins that a view may reach, by the kinds that MCP Apps names. */
export type ViewDomains = Record<(typeof DOMAIN_KINDS)[number], string[]>;

/** All that it takes to show a view. Everything that its server wrote is untrusted. */
export interface ViewContent extends ViewRef {
  title: string;
  source: NonNullable<CallView['source']>;
  /** The only place where `html` may run: the path, under Turnpike's address, of a sandbox with this view's policy. */
  framePath: string;
  html: string;
  csp: ViewDomains;
  /** What the view declared and may not reach. */
  blockedDomains: string[];
  input: JsonObject;
  /** The tool's result in MCP's shape. */
  toolResult: JsonObject;
}

/** A call that a view asked for. It has no result while its card waits. */
export interface ViewCall {
  call: CallView;
  status?: ResultView['status'];
  /** The result in MCP's shape, for the view. */
  toolResult?: JsonObject;
}
