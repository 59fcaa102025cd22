import { VERSION } from '../../util/version.ts';
import type { Runtime } from '../runtime.ts';
import type { App } from './app.ts';

const ABOUT = { runtime: 'node', version: VERSION };

export function healthRoutes(app: App, { store, turns }: Runtime): void {
  async function obstacle(): Promise<string | undefined> {
    if (turns.running.closing) return 'shutting_down';
    const probe = store.db.selectFrom('deployment').select('id');
    return (await probe.execute().catch(() => undefined)) ? undefined : 'store_unavailable';
  }

  app.get('/sveda/health', async () => ({ ok: true, ...ABOUT }));
  app.get('/sveda/ready', async (_request, reply) => {
    const error = await obstacle();
    return reply.status(error ? 503 : 200).send({ ok: !error, ...ABOUT, error });
  });
}
