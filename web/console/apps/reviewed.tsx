import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { isLocked } from './open-app.ts';

/** Heads a form whose fields a review vouches for. */
export function Reviewed({ app }: { app: RegisteredApp }) {
  const remedy = app.status === 'in_review' ? 'withdraw the app' : 'ask the operator';
  return isLocked(app) && <p class="muted">These are reviewed. You can remove one; for a new one, {remedy}.</p>;
}
