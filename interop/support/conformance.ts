import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { serve } from '../../test/support/issuer.ts';
import { gate } from '../../test/support/shop.ts';
import { temporaryFolder } from '../../test/support/turnpike.ts';
import { inInterop, SUITE_PATH } from './paths.ts';
import { startProgram } from './programs.ts';

const startSuite = (args, env = {}) => startProgram(['conformance', ...args], { PATH: SUITE_PATH, ...env });

/** Each as `name [revision,revision]`. */
export async function listScenarios() {
  const { lines } = startSuite(['list', '--client']);
  const scenarios = [];
  for await (const line of lines) if (line.startsWith('  - ')) scenarios.push(line.slice(4));
  return scenarios;
}

/** Has the suite start a scenario's server, lets `play({ url, ...context })` use it, and returns the suite's verdict. */
export async function judge(scenario, revision, play) {
  const handedOver = gate();
  const HAND_OVER_URL = await serve(async (request, response) => handedOver.open([await json(request), response]));
  const results = temporaryFolder();
  const suite = startSuite(
    [
      ...['client', '--scenario', scenario, '--spec-version', revision],
      ...['--command', 'node "$HAND_OVER"', '--timeout', '100000', '--output-dir', results],
    ],
    { HAND_OVER_URL, HAND_OVER: inInterop('support/hand-over.js') },
  );
  const endedEarly = suite.ended().then(({ errors }) => Promise.reject(new Error(`Nothing was run: ${errors}`)));
  const [context, response] = await Promise.race([handedOver.opened, endedEarly]);
  try {
    await play(context);
  } finally {
    response.end();
    await suite.ended();
  }

  const file = readdirSync(results, { recursive: true }).find((path) => path.endsWith('checks.json'));
  const checks = JSON.parse(readFileSync(join(results, file), 'utf8'));
  const having = (...statuses) => checks.filter(({ status }) => statuses.includes(status));
  return {
    code: (await suite.ended()).code,
    passed: having('SUCCESS').length,
    failed: having('FAILURE', 'WARNING').map(({ id, errorMessage }) => ({ id, errorMessage })),
  };
}
