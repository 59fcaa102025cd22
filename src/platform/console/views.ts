import type { Installation } from '../apps/installations.ts';

/** What the page is told of its session. */
export interface SessionView {
  role: 'operator' | 'developer';
  developer_id: string | null;
  issuer: string;
  /** Each scope, with its wording on the consent screen. */
  scopes: Record<string, string>;
}

export interface TestSetup {
  tenant_id: string;
  installation: Installation | null;
}
