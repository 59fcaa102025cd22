import { isIPv6 } from 'node:net';

/** The origin of a server that is bound to this address and port. */
export const boundOrigin = (bind: string, port: number): string =>
  `http://${isIPv6(bind) ? `[${bind}]` : bind}:${port}`;
