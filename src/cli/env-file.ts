import { readFile } from 'node:fs/promises';
import { parseEnv } from 'node:util';

const TURNPIKE_VARIABLE = /^(TURNPIKE|ANTHROPIC|OPENAI|GEMINI|GOOGLE_GENERATIVE_AI)_\w+$/;

/** Warns of settings in `.env`. Turnpike does not load that file, because it may be the host application's. */
export async function noteUnreadEnvFile(): Promise<void> {
  const text = await readFile('.env', 'utf8').catch(() => '');
  const unread = Object.keys(parseEnv(text.trimStart())).filter(
    (name) => TURNPIKE_VARIABLE.test(name) && !(name in process.env),
  );
  if (unread.length === 0) return;
  console.error(
    `turnpike: .env sets ${unread.join(', ')}, but that file is not read. ` +
      'To load it, run: node --env-file=.env node_modules/.bin/turnpike serve',
  );
}
