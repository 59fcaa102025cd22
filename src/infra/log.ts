import type { BaseLogger } from 'pino';

/** Structured logs. No line may hold a token, a key, a server's URL or the text of a chat. */
export type Log = Pick<BaseLogger, 'debug' | 'info' | 'warn' | 'error'>;
