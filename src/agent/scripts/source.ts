import { z } from 'zod';
import type { SourceLimits } from '../../infra/limits.ts';
import { BUILTIN, listBuiltins } from '../../tools/functions/source.ts';
import type { Source } from '../../tools/source.ts';
import type { SourceProvider } from '../../tools/sources.ts';

export const SCRIPT_TOOL_NAME = 'run_script';

/** The same for every visitor and every set of tools, so that providers can cache it. */
const DESCRIPTION = `Runs JavaScript, the body of an async function. Use it for many calls, and for data too long to read.
- await tools.NAME(args) calls a tool, gives its whole result, and throws if it fails.
- await load(callId) gives a whole earlier result; await loadRows(fileName, sheet?) and loadText(fileName) an attached file.
- show.table(rows, {title}), show.chart({type: "bar"|"line"|"pie", rows, x, y, title}) and show.file(name, text) show \
the user data that you need not repeat.
You get what it returns and logs, so keep that short. Start writes together, with Promise.allSettled, so that the user \
approves them at once. It has no network, timers, modules or Intl.`;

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
