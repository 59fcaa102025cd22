/** The revision without a handshake. */
export const MODERN = '2026-07-28';
/** The handshake era, newest first. */
export const HANDSHAKE_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
