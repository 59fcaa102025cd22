import type { Log } from '../../infra/log.ts';
import { ERROR_STATUS, TurnpikeError } from '../../util/errors.ts';

/** Throw it from a tool's `run` or `preview` to tell the model and the visitor why the call failed. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

/** Whether the tool threw this on purpose. By name, since the command and the library each have a copy of the class. */
export function isDeliberate(error: unknown): error is Error {
  return (
    (error instanceof Error && error.name === 'ToolError') ||
    (error instanceof TurnpikeError && ERROR_STATUS[error.code] < 500)
  );
}

/** What the model and the visitor are told of an error. Any other than a deliberate one may hold SQL or a secret. */
export function messageFor(error: unknown, tool: string, log: Log): string {
  if (isDeliberate(error)) return error.message;
  log.error({ err: error, tool }, 'a tool threw an error');
  return 'The tool failed with an internal error.';
}
