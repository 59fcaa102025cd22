import type { McpServer } from '@modelcontextprotocol/server';
import type { FastifyInstance } from 'fastify';
import type { Identity } from 'turnpike/app';

/** What an app needs to check Turnpike's tokens. */
export interface Registration {
  issuer: string;
  clientId: string;
}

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
  /** Serves its page, which the dashboard frames. */
  site?(registration: Registration): FastifyInstance;
}
