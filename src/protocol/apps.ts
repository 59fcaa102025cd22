import { z } from 'zod';
import type { Json } from '../util/json.ts';

export const envSchema = z.enum(['production', 'development']);
export type AppEnv = z.output<typeof envSchema>;

/** What a frame needs to show an installed app. */
export interface AppPage {
  client_id: string;
  installation_id: string;
  name: string;
  slug: string;
  tagline?: string;
  icon?: string;
  env: AppEnv;
  /** The frame's `src`. */
  url: string;
  /** The only origin whose messages count as the app's. */
  origin: string;
}

/** An app's page that a browser reports as open, with the tools that the page has registered. */
export interface OpenPage {
  installationId: string;
  /** The frame's `src`. */
  url: string;
  /** As the bridge sends them, unchecked. */
  tools: Json[];
}

export interface PageToken {
  token: string;
  expires_at: string;
}
