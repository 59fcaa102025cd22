import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { isOperator } from '../api.ts';
import type { Values } from '../parts/edit-form.tsx';

/** What each tab of an app's page is given. */
export interface AppTabProps {
  app: RegisteredApp;
  route: string;
  save(changes: Values, expected: Values): Promise<void>;
  reload(): void;
}

/** Whether the reviewed fields are locked. They are for a developer, once the app is no longer a draft. */
export const isLocked = ({ status }: RegisteredApp): boolean => !isOperator() && status !== 'draft';
