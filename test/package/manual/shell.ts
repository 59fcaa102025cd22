import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';

const SECONDS = 1000;

/** A terminal into which the manual's commands are typed. `ours` maps its paths and ports to the test's. */
export function openShell(cwd, env, ours = {}) {
  const bash = spawn('bash', ['-eo', 'pipefail'], { cwd, env: { ...process.env, ...env }, detached: true });
  const exited = once(bash, 'exit');
  let shown = '';
  for (const stream of [bash.stdout, bash.stderr]) {
    stream.on('data', (text) => {
      shown += text;
    });
  }
  onTestFinished(async () => {
    try {
      process.kill(-bash.pid, 'SIGKILL');
    } catch {
      // It has ended at a command that failed, and left no server.
    }
    await exited;
  });

  const theirs = new RegExp(Object.keys(ours).join('|') || '$^', 'g');
  const adapt = (text) => text.replace(theirs, (match) => ours[match]);

  /** Resolves to what was shown, once the commands have ended and the servers that they leave behind listen. */
  async function type(commands) {
    shown = '';
    bash.stdin.write(`{\n${adapt(commands)}\n} </dev/null\necho '<typed>'\n`);
    const servers = commands.match(/ serve &$/gm)?.length ?? 0;
    const isDone = () => shown.includes('<typed>') && shown.split('"msg":"listening"').length > servers;
    const isOver = () => isDone() || bash.exitCode !== null || /^turnpike: /m.test(shown);
    await expect.poll(isOver, { timeout: 300 * SECONDS, interval: 20 }).toBe(true);
    if (!isDone()) throw new Error(`${commands}\nfailed:\n${shown}`);
    return shown.replace('<typed>\n', '');
  }
  return { type, adapt, stopServers: () => type('for pid in $(jobs -p); do kill $pid; wait $pid; done') };
}
