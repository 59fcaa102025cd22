// The HTTP clients, loaded so that a start does not pay for the parts that a turn never uses.
import { createRequire } from 'node:module';
import type * as undici from 'undici';

const require = createRequire(import.meta.url);

// undici's entry point also loads fetch, WebSocket, caches and mocks, and Node's own copy of undici.
export const Agent: typeof undici.Agent = require('undici/lib/dispatcher/agent.js');
export const buildConnector: typeof undici.buildConnector = require('undici/lib/core/connect.js');

/** Use this and not an agent's own `request`, which it has only once the entry point is loaded. */
export const request: typeof undici.request = async (url, options) => (await import('undici')).request(url, options);

/** An `import` of this module would read its `WebSocket`, which loads that copy too. */
export const nodeHttp = process.getBuiltinModule('node:http');
