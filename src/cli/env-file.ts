import { readFile } from 'node:fs/promises';
import { parseEnv } from 'node:util';

const OURS = /^(TURNPIKE|ANTHROPIC|OPENAI|GEMINI|GOOGLE_GENERATIVE_AI)_\w+$/;

/** Many servers read `.env` by themselves. Here the one in the working folder may be the host's own. */
export async function noteUnreadEnvFile(): Promise<void> {
  const text = await readFile('.env', 'utf8').catch(() => '');
  const unread = Object.keys(parseEnv(text.trimStart())).filter((name) => OURS.test(name) && !(name in process.env));
  if (unread.length === 0) return;
  console.error(
    `turnpike: .env sets ${unread.join(', ')}, but that file is not read. ` +
      'To load it, run: node --env-file=.env node_modules/.bin/turnpike serve',
  );
}
