import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createHostClient } from '../../sdk/host/index.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { runningDemo, serverAndKey } from '../terminal/connect.ts';

export interface SaveOptions {
  message?: string;
  output?: string;
  server?: string;
}

const refuse = (message: string) => new TurnpikeError('invalid_setting', message);

/** Fetches a chat as a case, and writes it to a new file. Resolves to what to tell the user. */
export async function saveCase(
  { tenant, visitor, chat }: Record<'tenant' | 'visitor' | 'chat', string>,
  { message, output, server }: SaveOptions,
): Promise<string> {
  const demo = server === undefined ? await runningDemo() : undefined;
  const { origin, key } = demo ?? serverAndKey(server, process.env);
  if (!key) throw refuse(`There is no host key for ${origin}. Set TURNPIKE_HOST_API_KEY.`);
  let file: string;
  try {
    const client = createHostClient({ url: origin, hostKey: key }).tenant(tenant);
    const { filename, yaml } = await client.evalCase({ visitor_id: visitor, chat_id: chat, message_id: message });
    file = output ?? join('evals', basename(filename));
    mkdirSync(dirname(file), { recursive: true });
    // A case that was saved before may have been edited since.
    writeFileSync(file, yaml, { flag: 'wx' });
  } catch (error) {
    const { code, path, message: why } = error as NodeJS.ErrnoException;
    throw refuse(code === 'EEXIST' ? `${path} exists already. Name another file with --output.` : why);
  }
  return `Saved ${file}. Run it with: turnpike eval ${demo ? '--demo ' : ''}${file}`;
}
