import type { McpServer } from '@modelcontextprotocol/server';
import type { Identity } from 'turnpike/app';

/** A third party's app, as the shop's marketplace lists it. */
export interface DemoApp {
  /** The prefix of its tools. */
  slug: string;
  name: string;
  description: string;
  warning?: string;
  /** Something to ask once it is installed. */
  prompt: string;
  /** The tools for one request, whose signed identity has been verified. */
  server(identity: Identity): McpServer;
}
