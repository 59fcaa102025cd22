import type { OpenPage } from '../../protocol/apps.ts';
import type { ResultView } from '../../protocol/calls.ts';
import { withDeadline } from '../../util/abort.ts';
import type { JsonObject } from '../../util/json.ts';
import { messageOf } from './errors.ts';
import type { ToolPart } from './messages.ts';
import { isOutcomeUnknown } from './outcome-unknown.ts';

/** A tool that runs in the page. */
export interface FrontendTool {
  name: string;
  description?: string;
  /** JSON Schema. The server checks the arguments against it. */
  parameters?: object;
  /** A tool counts as a write unless this is true. */
  readOnly?: boolean;
  /** Shows an approval card before every call. */
  confirmation?: boolean | 'required';
  /** What it returns goes to the model as JSON. If it throws, the call has failed. */
  run(input: JsonObject, call: { toolCallId: string; signal: AbortSignal }): unknown;
}

const RUN_TIMEOUT_MS = 60_000;

function failure({ toolCallId, toolName }: ToolPart, status: ResultView['status'], error: string): ResultView {
  const output = { success: false, error, ...(status === 'unknown' && { outcome: status }) };
  return { toolCallId, toolName, status, output };
}

/** The result of a call that may have run. The server turns it into a plain failure if the tool is read-only. */
export const lostResult = (call: ToolPart, why: string): ResultView => failure(call, 'unknown', why);

export async function runTool(call: ToolPart, tools: readonly FrontendTool[], stop: AbortSignal): Promise<ResultView> {
  const { toolCallId, toolName, input } = call;
  const tool = tools.find(({ name }) => name === toolName);
  if (!tool) return failure(call, 'failed', 'The page no longer has this tool.');
  if (stop.aborted) return failure(call, 'failed', 'The user stopped the turn before this call ran.');

  const tooSlow = new DOMException('Timed out.', 'TimeoutError');
  let value: unknown;
  try {
    value = await withDeadline({ timeoutMs: RUN_TIMEOUT_MS, tooSlow, stopped: stop }, (signal) =>
      tool.run(structuredClone(input), { toolCallId, signal }),
    );
  } catch (error) {
    if (isOutcomeUnknown(error)) return lostResult(call, messageOf(error));
    if (stop.aborted) return lostResult(call, 'The user stopped the turn.');
    if (error === tooSlow) return lostResult(call, 'The page did not finish in time.');
    return failure(call, 'failed', messageOf(error));
  }
  try {
    return { toolCallId, toolName, status: 'ok', output: JSON.parse(JSON.stringify(value ?? { success: true })) };
  } catch {
    return lostResult(call, 'The tool ran, but its result is not JSON.');
  }
}

/** An app's page in a frame, as `<turnpike-app>` offers it to the chats. */
export interface FramedPage extends OpenPage {
  run(tool: string, input: JsonObject, call: Parameters<FrontendTool['run']>[1]): Promise<string>;
}
