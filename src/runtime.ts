import { mkdirSync } from 'node:fs';
import type { Env } from './config/load.ts';
import { storedSecret } from './config/secrets.ts';
import type { Settings } from './config/settings.ts';
import { createEgress } from './egress/index.ts';
import { TurnpikeError } from './errors.ts';
import { Keyring } from './identity/keyring.ts';
import { Visitors } from './identity/visitors.ts';
import type { Log } from './log.ts';
import { createMcpClient } from './mcp/index.ts';
import { createModel } from './models/index.ts';
import type { Model } from './models/model.ts';
import type { ParsedModelSetting } from './models/settings.ts';
import { openSqlite } from './store/sqlite.ts';
import type { Store } from './store/store.ts';
import { createSources } from './tools/sources.ts';
import { Turns } from './turn/turns.ts';

/** Everything behind the routes, wired together. */
export interface Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly store: Store;
  readonly hostApiKey: string;
  readonly models: readonly [Model, ...Model[]];
  readonly visitors: Visitors;
  readonly turns: Turns;
  /** Call once no turn runs and no request is open. */
  close(): Promise<void>;
}

export async function createRuntime(settings: Settings, env: Env, log: Log): Promise<Runtime> {
  const { limits } = settings;
  const egress = createEgress({ devNetworks: settings.unsafeDevAppNetworks });
  const modelOf = (setting: ParsedModelSetting) =>
    createModel(setting, { env, dispatcher: egress.dispatcher('internal'), log });
  const models = (await Promise.all(settings.models.map(modelOf))) as [Model, ...Model[]];
  const titleModel = settings.titleModel && (await modelOf(settings.titleModel));
  const mcp = createMcpClient({ egress, log, cacheBytes: limits.catalogCacheBytes });
  const sourcesFor = createSources({ settings, mcp });

  const { store, hostApiKey, secret } = await openDataDir(settings, log);
  const policies = new Map(Object.entries(settings.policies));
  const { tokenLifetimeSeconds } = limits;
  return {
    ...{ settings, log, store, hostApiKey, models },
    visitors: new Visitors({ store, keyring: new Keyring(secret), policies, tokenLifetimeSeconds }),
    turns: new Turns({ settings, store, models, titleModel, sourcesFor, log }),
    async close() {
      await mcp.close();
      await egress.close();
      await store.close();
    },
  };
}

async function openDataDir({ dataDir, hostApiKey, secret }: Settings, log: Log) {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    return {
      hostApiKey: hostApiKey ?? storedSecret(dataDir, 'host-api-key'),
      secret: secret ?? storedSecret(dataDir, 'secret'),
      store: await openSqlite(dataDir, log),
    };
  } catch (error) {
    if (error instanceof TurnpikeError && error.code === 'invalid_setting') throw error;
    const { message } = ((error as Error).cause ?? error) as Error;
    throw new TurnpikeError('invalid_setting', `TURNPIKE_DATA_DIR: ${dataDir} cannot be used: ${message}`);
  }
}
