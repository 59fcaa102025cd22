import type { ToolChange } from '../../../tools/source.ts';
import type { Json, JsonObject } from '../../../util/json.ts';

/** `untested` is for a check that could prove nothing. Only `error` means that the app is not ready. */
export type Level = 'ok' | 'untested' | 'warning' | 'error';

export interface Check {
  area: 'tools' | 'tokens' | 'call' | 'page' | 'webhook';
  level: Level;
  /** Stable, for programs. */
  code: string;
  /** The server's own name for the tool that it is about. */
  tool?: string;
  message: string;
}

/** A tool as the model is given it. */
export interface OfferedTool {
  name: string;
  original_name: string;
  description: string;
  input_schema: JsonObject;
  /** Such a tool runs in a scheduled task without anyone having allowed it. */
  read_only: boolean;
}

/** Much of its text comes from the server, and is untrusted. */
export interface Report {
  ok: boolean;
  checks: Check[];
  tools: OfferedTool[];
  /** What the model would be given, if a tool was called. */
  result?: Json;
  /** What to try, if no list could be had. */
  advice: string[];
}

export const passes = (checks: readonly Check[]): boolean => checks.every(({ level }) => level !== 'error');

/** Past this share of a deadline, people notice the wait, and a busy day would miss it. */
const SLOW_SHARE = 1 / 4;

export function checksOf(area: Check['area']) {
  const check = (level: Level, code: string, message: string, tool?: string): Check => ({
    area,
    level,
    code,
    ...(tool && { tool }),
    message,
  });
  return Object.assign(check, {
    change: ({ action, reason, message, tool }: ToolChange): Check =>
      action === 'dropped'
        ? check('error', reason, `Dropped. ${message}`, tool)
        : check('warning', reason, message, tool),
    speed(what: string, tookMs: number, limitMs: number): Check {
      const facts = `${what} took ${Math.round(tookMs)} ms, of the ${limitMs / 1000} s allowed`;
      if (tookMs <= limitMs * SLOW_SHARE) return check('ok', 'speed', `${facts}.`);
      return check('warning', 'speed', `${facts}. The visitor waits for it, so make it quicker.`);
    },
  });
}
