import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, until } from './util.js';

const SHIPPED = join(import.meta.dirname, '../../deploy/nginx.conf');
const TEMPORARY = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);

const env = { PATH: `${process.env.PATH}:/usr/sbin` };

export const hasNginx = () => !spawnSync('nginx', ['-v'], { env }).error;

/** nginx with the shipped configuration, on loopback, before two replicas. `edit` may change that text. */
export async function startNginx(replicas, edit = (text) => text) {
  const folder = await mkdtemp(join(tmpdir(), 'turnpike-nginx-'));
  await chmod(folder, 0o755);
  const address = `127.0.0.1:${await freePort()}`;
  const shipped = edit(await readFile(SHIPPED, 'utf8')).replace('listen 8080', `listen ${address}`);

  function configure(down) {
    const site = shipped.replace(/turnpike-(\d):8787/g, (_, number) => {
      const replica = replicas[number - 1];
      return new URL(replica.url).host + (replica === down ? ' down' : '');
    });
    const main = 'daemon off; pid pid; error_log stderr notice; events {}';
    return writeFile(join(folder, 'nginx.conf'), `${main} http { access_log off; ${TEMPORARY.join(' ')}\n${site}}`);
  }
  await configure();
  const child = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { env });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const logged = (words) =>
    Promise.race([
      until(`nginx to log "${words}"`, () => log.includes(words) || child.exitCode !== null),
      exited.then(() => Promise.reject(new Error(`nginx ended: ${log}`))),
    ]);
  await logged('start worker process ');
  return {
    url: `http://${address}`,
    /** Reloads with this replica marked as down, or with none. */
    async reload(down) {
      await configure(down);
      log = '';
      child.kill('SIGHUP');
      await logged('gracefully shutting down');
    },
    async stop() {
      child.kill();
      await exited;
      await rm(folder, { recursive: true });
    },
  };
}
