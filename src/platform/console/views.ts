import type { OfferedTool } from '../apps/check/report.ts';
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

export type InstallLink = { url: string; code_verifier: string } | { missing: 'sign_in' | 'redirect_uri' };

/** What the playground's next turn would be offered, or why it would be offered nothing. */
export interface PlaygroundTools {
  tools: OfferedTool[];
  problems: string[];
}
