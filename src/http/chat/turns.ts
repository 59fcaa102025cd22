import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { agUiRoutes } from './ag-ui/routes.ts';
import { aiSdkRoutes } from './ai-sdk/routes.ts';
import { svedaRoutes } from './sveda/routes.ts';

/** The same turn in three formats. Each has a reader for its requests and an encoding of the turn's events. */
export function turnRoutes(app: App, runtime: Runtime): void {
  svedaRoutes(app, runtime);
  aiSdkRoutes(app, runtime);
  agUiRoutes(app, runtime);
}
