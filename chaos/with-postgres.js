// Runs a command with TURNPIKE_TEST_DATABASE_URL set to a PostgreSQL server that lasts as long as it does.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startPostgres } from './lib/postgres.js';
import { withCleanUp } from './lib/util.js';

const [command, ...args] = process.argv.slice(2);

await withCleanUp(async (adopt) => {
  const { url } = await adopt(startPostgres());
  const child = spawn(command, args, { env: { ...process.env, TURNPIKE_TEST_DATABASE_URL: url }, stdio: 'inherit' });
  process.exitCode = (await once(child, 'exit'))[0] ?? 1;
});
