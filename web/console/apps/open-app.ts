import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { isOperator } from '../api.ts';

/** What each tab of an app's page is given. */
export interface OpenApp {
  app: RegisteredApp;
  route: string;
  save(changes: object): Promise<void>;
}

/** Whether what a review vouches for is out of this person's hands. */
export const isLocked = ({ status }: RegisteredApp): boolean => !isOperator() && status !== 'draft';
