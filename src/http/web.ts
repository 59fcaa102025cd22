import type { Runtime } from '../runtime.ts';
import type { App } from './app.ts';

export async function webRoutes(_app: App, _runtime: Runtime): Promise<void> {}
