import { usableApps } from '../agent/approvals/usable-apps.ts';
import { Sandboxes } from '../agent/scripts/sandboxes.ts';
import { scriptProvider } from '../agent/scripts/source.ts';
import { Turns } from '../agent/turn/turns.ts';
import { DocumentReader } from '../files/reader.ts';
import { createEgress, type Egress, type Network } from '../infra/egress/index.ts';
import type { Env } from '../infra/env.ts';
import type { Log } from '../infra/log.ts';
import { openStorage } from '../infra/store/open.ts';
import type { Store } from '../infra/store/store.ts';
import { checkPolicyModels } from '../models/choose.ts';
import { createModel } from '../models/index.ts';
import type { Model } from '../models/model.ts';
import type { ParsedModelSetting } from '../models/settings.ts';
import { Findings } from '../platform/apps/findings.ts';
import { Registry } from '../platform/apps/registry.ts';
import { SigningKeys } from '../platform/apps/signing-keys.ts';
import { appProvider } from '../platform/apps/source.ts';
import { Connectors } from '../platform/connectors/index.ts';
import { REVOCATION, revocationSigner } from '../platform/connectors/revocation.ts';
import { Keyring } from '../platform/identity/keyring.ts';
import { Visitors } from '../platform/identity/visitors.ts';
import { checkContinuity } from '../platform/lifecycle/continuity.ts';
import { Retention } from '../platform/lifecycle/retention.ts';
import { requireRightSecret } from '../platform/lifecycle/sealed.ts';
import { memoryTools } from '../platform/memory/tools.ts';
import { APP } from '../platform/outbox/app-deliveries.ts';
import { HOST, hostWebhookSigner } from '../platform/outbox/host-signer.ts';
import { Outbox } from '../platform/outbox/outbox.ts';
import type { Authority } from '../platform/tasks/authority.ts';
import { taskTools } from '../platform/tasks/chat-tools.ts';
import { startScheduling } from '../platform/tasks/index.ts';
import type { Scheduler } from '../platform/tasks/scheduler.ts';
import { Tasks } from '../platform/tasks/tasks.ts';
import { Budgets } from '../platform/usage/budgets.ts';
import { Ledger } from '../platform/usage/ledger.ts';
import { Meter } from '../platform/usage/meter.ts';
import { appWebhookSigner } from '../platform/webhooks/app-signer.ts';
import { DeliveryLog } from '../platform/webhooks/deliveries.ts';
import { createCodeTools } from '../tools/code-index/source.ts';
import { functionProvider } from '../tools/functions/source.ts';
import { EVERY_TENANT } from '../tools/knowledge/article.ts';
import { KnowledgeSearch } from '../tools/knowledge/search.ts';
import { knowledgeProvider } from '../tools/knowledge/source.ts';
import { createMcpClient, type McpClient } from '../tools/mcp/index.ts';
import { configuredServerProvider, hostServerProvider } from '../tools/mcp/sources.ts';
import { pageProvider } from '../tools/page/source.ts';
import { Embedder } from '../tools/search/embedder.ts';
import { EmbeddingIndex } from '../tools/search/embedding-index.ts';
import { combineProviders, type SourceProvider } from '../tools/sources.ts';
import type { Settings } from './config/settings.ts';
import { PublicUrl } from './replicas/public-url.ts';
import { Replicas } from './replicas/replicas.ts';
import { openTracing } from './telemetry/open.ts';

/** Everything behind the routes, wired together. */
export interface Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly store: Store;
  readonly hostApiKey: string;
  readonly models: readonly [Model, ...Model[]];
  readonly egress: Egress;
  readonly mcp: McpClient;
  readonly keyring: Keyring;
  readonly keys: SigningKeys;
  readonly apps: Registry;
  readonly connectors: Connectors;
  readonly outbox: Outbox;
  readonly deliveries: DeliveryLog;
  readonly visitors: Visitors;
  readonly turns: Turns;
  /** Starts the turn that a visitor's request asks for. In a parked run's chat, that is the rest of the run. */
  readonly startChatTurn: Turns['start'];
  readonly sourcesFor: SourceProvider;
  readonly reader: DocumentReader;
  readonly knowledge: KnowledgeSearch;
  readonly meter: Meter;
  readonly ledger: Ledger;
  readonly budgets: Budgets;
  readonly replicas: Replicas;
  readonly tasks: Tasks;
  readonly scheduler: Scheduler;
  readonly authority: Authority;
  /** Where others reach this deployment: the issuer of its tokens. */
  publicUrl(): string;
  /** Takes the port that was bound, which settings do not know if they say 0. Returns the local address. */
  listensOn(port: number): string;
  /** Starts no more turns or runs, and lets those under way end. */
  drain(): Promise<void>;
  /** Call once no turn runs and no request is open. */
  close(): Promise<void>;
}

export interface RuntimeDeps {
  env: Env;
  log: Log;
  network?: Network;
  /** Stands between turns and their tools. `turnpike eval` puts recordings there. */
  wrapSources?(sourcesFor: SourceProvider): SourceProvider;
}

export async function createRuntime(
  settings: Settings,
  { env, log, network, wrapSources }: RuntimeDeps,
): Promise<Runtime> {
  const { limits } = settings;

  const egress = createEgress({ ...network, env, devNetworks: settings.unsafeDevAppNetworks });
  const meter = new Meter();
  const tracing = await openTracing(settings, log, egress);
  async function modelOf(setting: ParsedModelSetting): Promise<Model> {
    const outbound = { dispatcher: egress.dispatcher('internal'), nodeAgent: egress.nodeAgent };
    const model = meter.watch(await createModel(setting, { ...outbound, env, log }));
    return tracing?.watchModel(model) ?? model;
  }
  const models = (await Promise.all(settings.models.map(modelOf))) as [Model, ...Model[]];
  checkPolicyModels(models, settings.policies);
  const titleModel = settings.titleModel && (await modelOf(settings.titleModel));
  const embedderFor = (purpose: string) =>
    settings.embeddingModel &&
    new Embedder(purpose, settings.embeddingModel, { env, dispatcher: egress.dispatcher('internal'), log });
  const toolEmbedder = embedderFor('tool search');
  const embeddings = toolEmbedder && new EmbeddingIndex(toolEmbedder);
  const code = createCodeTools(settings.dataDir, limits.host, log);
  const mcp = createMcpClient({ egress, log, cacheBytes: limits.catalogCacheBytes });

  const { store, hostApiKey, secret } = await openStorage(settings, log);
  const address = new PublicUrl(store, settings, log);
  const publicUrl = address.get;
  const keyring = new Keyring(secret, settings.otherSecret);
  const keys = new SigningKeys({ store, keyring, leadMs: limits.keyLeadMs });
  const serverSlugs = [...settings.servers.map(({ slug }) => slug), ...settings.connectors.map(({ id }) => id)];
  const apps = new Registry({ store, serverSlugs, keyring, scopes: settings.oauth.scopes });
  const findings = new Findings(store, log);
  const deliveries = new DeliveryLog(store, log);
  const signers = {
    [HOST]: hostWebhookSigner(settings.hostWebhookUrl, hostApiKey),
    [APP]: appWebhookSigner(store, keyring, deliveries),
    [REVOCATION]: revocationSigner(keyring),
  };
  const outbox = new Outbox({ store, egress, log, limits: limits.webhooks, signers });
  const connectors = new Connectors({ settings, store, keyring, egress, mcp, outbox, log, publicUrl });
  const ledger = new Ledger(store, meter, log);
  const billed = titleModel ? [...models, titleModel] : models;
  const budgets = new Budgets({ store, ledger, meter, models: billed, defaults: limits.budgets });
  const retention = new Retention(store, settings.retention, log);
  const knowledge = new KnowledgeSearch({ db: store.db, embedder: embedderFor('knowledge search'), limits, log });
  async function close(): Promise<void> {
    await knowledge.close();
    await address.close();
    await retention.close();
    await ledger.close();
    await outbox.close();
    await code.close();
    await mcp.close();
    await connectors.close();
    await egress.close();
    await findings.written();
    await deliveries.written();
    await store.close();
    await tracing?.close();
  }
  let apiProvider: SourceProvider = () => [];
  try {
    if (settings.apis.length > 0) {
      const { openApis } = await import('../tools/openapi/source.ts');
      apiProvider = await openApis(settings.apis, { egress, limits: limits.host, log });
    }
    await requireRightSecret(store.db, keyring);
    await checkContinuity({ store, settings, log });
    await address.open();
    await keys.open();
    await apps.checkServerSlugs();
    await budgets.checkPrices();
  } catch (error) {
    await close();
    throw error;
  }

  knowledge.warm(EVERY_TENANT);

  const tasks = new Tasks(store, limits.tasks);
  const chatTools = [
    ...(settings.chatTasks ? taskTools(tasks, settings) : []),
    ...(settings.memory ? memoryTools(store, limits.notes) : []),
  ];
  const sourcesFor = combineProviders([
    functionProvider(settings.tools, chatTools, limits.host, log),
    ...(settings.scripts ? [scriptProvider(limits.host)] : []),
    code.provider,
    knowledgeProvider(knowledge, limits.host, log),
    hostServerProvider(mcp, settings),
    apiProvider,
    configuredServerProvider(mcp, settings),
    connectors.provider,
    appProvider({ store, mcp, keys, findings, publicUrl, limits: limits.apps }),
    pageProvider(limits.host, async (tenantId) => (await usableApps(store.db, tenantId)).map(({ slug }) => slug)),
  ]);
  const policies = new Map(Object.entries(settings.policies));
  const visitors = new Visitors({ meter, store, keyring, policies, tokenLifetimeSeconds: limits.tokenLifetimeSeconds });
  const reader = new DocumentReader(limits.files);
  const turns = new Turns({
    sandboxes: new Sandboxes(limits.scripts),
    reader,
    settings,
    store,
    models,
    titleModel,
    embeddings,
    sourcesFor: wrapSources?.(sourcesFor) ?? sourcesFor,
    meter,
    budgets,
    tracing,
    log,
  });
  const replicas = new Replicas(store.db, keyring, turns.running, log);
  const services = { settings, log, store, hostApiKey, egress, outbox, visitors, turns };
  const { scheduler, authority, startChatTurn } = startScheduling(services);
  return {
    ...services,
    meter,
    ledger,
    reader,
    knowledge,
    budgets,
    models,
    mcp,
    keyring,
    keys,
    apps,
    connectors,
    deliveries,
    sourcesFor,
    tasks,
    scheduler,
    authority,
    startChatTurn,
    publicUrl,
    close,
    replicas,
    async drain() {
      await Promise.all([scheduler.close(), turns.close()]);
      await replicas.close();
    },
    listensOn: (port) => address.listensOn(port),
  };
}
