import { DocumentReader } from '../../../files/reader.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { byteQuota } from '../byte-quota.ts';
import { agUiRoutes } from './ag-ui/routes.ts';
import { aiSdkRoutes } from './ai-sdk/routes.ts';
import { attacher } from './attachments.ts';
import { documentRoutes } from './documents.ts';
import { turnStarter } from './request.ts';
import { svedaRoutes } from './sveda/routes.ts';

/** The same turn in three formats. Each has a reader for its requests and an encoding of the turn's events. */
export function turnRoutes(app: App, runtime: Runtime): void {
  const reader = new DocumentReader(runtime.settings.limits.files);
  const toolQuota = byteQuota("pages' tools", runtime.settings.limits.toolBytesPerMinute);
  const startTurn = turnStarter(runtime.startChatTurn, attacher(reader, runtime.store), toolQuota);
  documentRoutes(app, reader);
  svedaRoutes(app, runtime, startTurn);
  aiSdkRoutes(app, runtime, startTurn);
  agUiRoutes(app, runtime, startTurn);
}
