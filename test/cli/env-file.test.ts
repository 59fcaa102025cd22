import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { writeTree } from '../support/tree.ts';
import { COMMAND } from '../support/turnpike.ts';

it('names the settings that a .env file holds in vain, and none of their values', async () => {
  const cwd = writeTree({ '.env': '\ufeffTURNPIKE_MODELS="openai/gpt-5"\r\nTURNPIKE_PORT=80\r\nMAIL_HOST=a\r\n' });
  const serve = promisify(execFile)(process.execPath, [COMMAND, 'serve'], { cwd, env: { TURNPIKE_PORT: '0' } });
  await expect(serve).rejects.toThrow(/\.env sets TURNPIKE_MODELS, but that file is not read.*--env-file/);
});
