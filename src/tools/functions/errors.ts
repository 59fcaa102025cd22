import type { Log } from '../../infra/log.ts';
import { ERROR_STATUS, TurnpikeError } from '../../util/errors.ts';

/** Throw it from a tool's `run` or `preview` to tell the model and the visitor why the call failed. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

/** What the model and the visitor are told of an error. Any that was not meant for them may hold SQL or a secret, so it is only logged. */
export function messageFor(error: unknown, tool: string, log: Log): string {
  // By name, since the command and the library each have a copy of the class.
  if (error instanceof Error && error.name === 'ToolError') return error.message;
  if (error instanceof TurnpikeError && ERROR_STATUS[error.code] < 500) return error.message;
  log.error({ err: error, tool }, 'a tool threw an error');
  return 'The tool failed with an internal error.';
}
