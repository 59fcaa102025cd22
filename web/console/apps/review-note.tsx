import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { isLocked } from './tab-props.ts';

/** The note above a form whose fields are locked by review. */
export function ReviewNote({ app }: { app: RegisteredApp }) {
  const remedy = app.status === 'in_review' ? 'withdraw the app' : 'ask the operator';
  return isLocked(app) && <p class="muted">These are reviewed. You can remove one; for a new one, {remedy}.</p>;
}
