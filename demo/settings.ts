import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { TurnpikeOptions } from 'turnpike';
import { standIn } from './stand-in/model.ts';

const INSTRUCTIONS = `You are the assistant in a small shop's dashboard. Look up orders and stock with your tools, and \
never guess a figure. Be brief, and use a table for a list.`;

/** What `turnpike eval --demo` runs by default. */
export const CASES = join(createRequire(import.meta.url).resolve('turnpike/package.json'), '../demo/evals');

/** The settings that shape the assistant's answers, which `turnpike eval --demo` shares with the running demo. */
export function assistantSettings(env: NodeJS.ProcessEnv) {
  return {
    models: env.TURNPIKE_MODELS?.trim() ? undefined : [standIn],
    instructions: env.TURNPIKE_INSTRUCTIONS?.trim() ? undefined : INSTRUCTIONS,
    hostName: 'Your shop',
    limits: {
      // A short interval, so that a task's first run comes soon.
      tasks: { minIntervalMs: 60_000 },
      // A model on a CPU can take minutes to read its first prompt.
      modelFirstOutputMs: 10 * 60_000,
    },
    // One write runs unasked, so that the misbehaving app has a permission to try to spend.
    rules: [{ source: 'host', tool: 'create_discount', action: 'run' }],
  } satisfies TurnpikeOptions;
}
