import { Failure } from './failure.ts';

/** The revision without a handshake. */
export const MODERN = '2026-07-28';
/** The handshake era, newest first. */
export const HANDSHAKE_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
export const ALL_VERSIONS = [MODERN, ...HANDSHAKE_VERSIONS];

export const noCommonVersion = () =>
  new Failure('refused', `speaks no version of MCP that Turnpike does (${ALL_VERSIONS.join(', ')})`);
