import type { RegisteredApp } from '../../../src/apps/app.ts';

/** What each tab of an app's page is given. */
export interface OpenApp {
  app: RegisteredApp;
  route: string;
  save(changes: object): Promise<void>;
}
