import { z } from 'zod';
import type { SourceLimits } from '../../infra/limits.ts';
import { BUILTIN, listBuiltins } from '../../tools/functions/source.ts';
import type { Source } from '../../tools/source.ts';
import type { SourceProvider } from '../../tools/sources.ts';

export const SCRIPT_TOOL_NAME = 'run_script';

/** The same for every visitor and every set of tools, so that providers can cache it. */
const DESCRIPTION = `Runs JavaScript, an async function's body, for many calls or long data. No network, timers or Intl.
await tools.NAME(args) gives a whole result or throws. Start writes together (Promise.allSettled), for one approval.
await load(callId), loadRows(fileName, sheet?), loadText(fileName) give an earlier result or attachment, whole.
show.table(rows, {title}), show.chart({type: bar|line|pie, rows, x, y, title}), show.file(name, text) show the user data.
You get only what it returns or logs; keep that short.`;

export function scriptProvider({ resultChars }: SourceLimits): SourceProvider {
  const inputSchema = z.object({ code: z.string() });
  const listing = listBuiltins([
    { name: SCRIPT_TOOL_NAME, title: 'Run a script', description: DESCRIPTION, inputSchema, readOnly: true },
  ]);
  const source: Source = {
    ...BUILTIN,
    id: 'script',
    // What a script reads is recorded call by call, so its own result adds no untrusted text.
    traits: { ...BUILTIN.traits, results: 'trusted', needsNoPermission: true, runsScripts: true, selfContained: true },
    resultChars,
    list: async () => listing,
  };
  return () => [source];
}
