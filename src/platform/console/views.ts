import type { Installation } from '../apps/installations.ts';

/** What the page is told of its session. */
export interface SessionView {
  role: 'operator' | 'developer';
  developer_id: string | null;
  issuer: string;
  /** Each with the words of the consent screen. */
  scopes: Record<string, string>;
}

export interface TestSetup {
  tenant_id: string;
  installation: Installation | null;
}
