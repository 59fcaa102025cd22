import { startPeer } from '../lib/peer.js';
import { startOnPostgres } from './postgres.js';
import { start } from './turnpike.js';

const PEERS = { 'ai-sdk': 'AI SDK', agents: 'OpenAI Agents SDK', mastra: 'Mastra', copilotkit: 'CopilotKit' };

const peers = Object.entries(PEERS).flatMap(([name, label]) => [
  [name, { kind: 'cached', label: `${label}, cached`, start: (mocks) => startPeer(name, mocks, true) }],
  [
    `${name}-per-request`,
    { kind: 'per-request', label: `${label}, per request`, start: (mocks) => startPeer(name, mocks, false) },
  ],
]);

export const TARGETS = {
  turnpike: { kind: 'turnpike', label: 'Turnpike', start: (mocks) => start(mocks) },
  postgres: { kind: 'postgres', label: 'Turnpike on PostgreSQL', start: startOnPostgres },
  floor: { kind: 'floor', label: 'Floor: no checks, no storage', start: (mocks) => startPeer('floor', mocks) },
  ...Object.fromEntries(peers),
};

export const isPeer = ({ kind }) => kind === 'cached' || kind === 'per-request';

/** Turnpike, and those of `names` that are of these kinds. */
export const ofKinds = (names, ...kinds) => names.filter((name) => ['turnpike', ...kinds].includes(TARGETS[name].kind));
