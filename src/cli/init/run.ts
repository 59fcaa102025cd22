import { existsSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { resolveLocation, resolveSettings } from '../../server/config/load.ts';
import { readApi } from '../../tools/openapi/api.ts';
import { boundOrigin } from '../../util/address.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { Input } from '../terminal/input.ts';
import { Screen } from '../terminal/screen.ts';
import { type Answers, gatherAnswers, type InitOptions } from './answers.ts';
import { nextSteps } from './steps.ts';

const FILE = 'turnpike.yaml';

export async function runInit({ force, ...options }: InitOptions): Promise<void> {
  const existing = [FILE, 'turnpike.yml'].find(existsSync);
  if (existing && !force) {
    throw new TurnpikeError('invalid_setting', `${existing} is already here. Edit it, or replace it with --force.`);
  }
  const screen = new Screen();
  const hasEnough = options.model && (options.spec ?? options.mcpUrl ?? options.helpFolder);
  // A script that gives options may leave its input open, and must not be waited for.
  const asks = process.stdin.isTTY ? !hasEnough : Object.keys(options).length === 0;
  const input: Input | undefined = asks ? new Input(screen, () => input?.close()) : undefined;
  const answers = await gatherAnswers(options, screen, input).finally(() => input?.close());

  const written = settingsFor(answers, options.name);
  const settings = resolveSettings({}, {}, written);
  const { bind, port } = resolveLocation({}, process.env, written);
  const [setting] = settings.apis;
  const api = answers.api && setting && (await readApi(answers.api.document, setting, settings.limits.host));
  if (api?.listing.tools.length === 0) {
    throw new TurnpikeError('invalid_setting', 'The document has no operation to offer; "turnpike doctor" says why.');
  }
  writeFileSync(FILE, stringify(written));

  screen.line(`Wrote ${FILE}.`, 'green');
  if (api) {
    const { tools, changes } = api.listing;
    const reads = tools.filter(({ mode }) => mode === 'read').length;
    const dropped = changes.filter(({ action }) => action === 'dropped').length;
    screen.line(`Operations that run unasked: ${reads}. That ask first: ${tools.length - reads}. Dropped: ${dropped}.`);
    screen.line(`Requests, with each user's token, go to ${api.origin}${api.basePath}.`);
  }
  for (const [index, { text, code }] of nextSteps(answers, boundOrigin(bind, port)).entries()) {
    screen.line();
    screen.line(`${index + 1}. ${text}`, 'bold');
    screen.line();
    for (const line of code) screen.line(`   ${line}`);
  }
}

function settingsFor({ model, api, origin }: Answers, name: string | undefined): Record<string, unknown> {
  return {
    models: [model.id],
    hostName: name ?? api?.name,
    corsOrigins: origin ? [origin] : undefined,
    apis: api && [{ name: name ?? api.name, spec: api.spec, baseUrl: api.baseUrl, auth: api.auth }],
  };
}
