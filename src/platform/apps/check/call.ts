import { randomUUID } from 'node:crypto';
import { okResult, outputOf } from '../../../agent/calls/result.ts';
import type { SourceLimits } from '../../../infra/limits.ts';
import { checkArguments } from '../../../tools/arguments.ts';
import type { Source, Tool } from '../../../tools/source.ts';
import type { Json, JsonObject } from '../../../util/json.ts';
import { cut } from '../../../util/text.ts';
import { changesTo } from '../changes.ts';
import { type Check, checksOf } from './report.ts';

const check = checksOf('call');
const ERROR_CHARS = 1_000;

export interface CallRequest {
  /** The server's name for the tool, or the model's. */
  name: string;
  input: JsonObject;
}

/** Makes the one call that was asked for, as a turn would after its approval. */
export async function checkCall(
  { source, measure }: { source: Required<Pick<Source, 'call'>>; measure(): { tookMs: number } },
  limits: SourceLimits,
  offered: readonly Tool[],
  { name, input }: CallRequest,
): Promise<{ checks: Check[]; result?: Json }> {
  const notCalled = (why: string) => ({ checks: [check('error', 'not_called', `Not called. ${why}`, name)] });
  const tool = offered.find((tool) => tool.originalName === name) ?? offered.find((tool) => tool.name === name);
  if (!tool) return notCalled('The model would be offered no tool of that name.');
  const checked = checkArguments(tool, input);
  if ('error' in checked) return notCalled(checked.error);

  const outcome = await source.call(tool, checked.input, { callId: `doctor_${randomUUID()}`, onProgress() {} });
  const changes = changesTo(outcome, tool, limits).map(check.change);
  if (outcome.kind !== 'ok') {
    return { checks: [check('error', 'call_failed', cut(outcome.error, ERROR_CHARS), tool.originalName), ...changes] };
  }
  return {
    checks: [check.speed('The call', measure().tookMs, limits.callTimeoutMs), ...changes],
    result: outputOf(okResult(outcome.value, limits.resultChars)),
  };
}
