import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { byteQuota } from '../byte-quota.ts';
import { agUiRoutes } from './ag-ui/routes.ts';
import { aiSdkRoutes } from './ai-sdk/routes.ts';
import { appPageRoutes } from './apps.ts';
import { attacher } from './attachments.ts';
import { documentRoutes } from './documents.ts';
import { historyRoutes } from './histories.ts';
import { noteRoutes } from './notes.ts';
import { turnStarter } from './request.ts';
import { svedaRoutes } from './sveda/routes.ts';
import { ownTaskRoutes } from './tasks.ts';
import { viewRoutes } from './views.ts';
import { visitorRoutes } from './visitor.ts';

/** The same turn in three formats. Each has a reader for its requests and an encoding of the turn's events. */
export function turnRoutes(app: App, runtime: Runtime): void {
  const { reader } = runtime;
  const toolQuota = byteQuota("pages' tools", runtime.settings.limits.toolBytesPerMinute);
  const startTurn = turnStarter(runtime.startChatTurn, attacher(reader, runtime.store), toolQuota);
  documentRoutes(app, reader, runtime.store.db);
  svedaRoutes(app, runtime, startTurn);
  // A scope for each, since each reads its bodies in its own way.
  for (const routes of [aiSdkRoutes, agUiRoutes]) app.register(async (scope: App) => routes(scope, runtime, startTurn));
}

/** The rest of what a visitor can ask for. None of it asks a model. */
export function chatRoutes(app: App, runtime: Runtime): void {
  for (const routes of [historyRoutes, visitorRoutes, noteRoutes, ownTaskRoutes, appPageRoutes, viewRoutes])
    routes(app, runtime);
}
