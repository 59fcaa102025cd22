import { expect, it, onTestFinished, vi } from 'vitest';
import { runTool } from './page-tools.ts';

it('gives up on a tool that never answers, and tells the tool', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const run = vi.fn((_input, _call) => new Promise(() => {}));
  const call = { toolCallId: 'call_1', toolName: 'hang', input: {} };
  const result = runTool(call, [{ name: 'hang', run }], new AbortController().signal);
  vi.advanceTimersByTime(60_000);
  expect(await result).toMatchObject({ status: 'unknown', output: { error: 'The page did not finish in time.' } });
  expect(run.mock.calls[0][1].signal.reason.name).toBe('TimeoutError');
});
