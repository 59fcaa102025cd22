import type { Role } from '../../protocol/visitor.ts';
import type { Policy } from '../../tools/capabilities.ts';
import type { Keyring } from './keyring.ts';

export const EMBED_TOKEN_PREFIX = 'sveda_embed_';

/** What the host said about a visitor at mint. */
export interface Claims {
  tenant_id: string;
  visitor_id: string;
  role: Role;
  policy?: string;
  grants?: Policy;
  timezone?: string;
  locale?: string;
}

export interface TokenPayload extends Claims {
  epoch: number;
  generation: number;
  /** Unix seconds. */
  expires_at: number;
}

export function signEmbedToken(keyring: Keyring, payload: TokenPayload): string {
  const signed = EMBED_TOKEN_PREFIX + Buffer.from(JSON.stringify(payload)).toString('base64url');
  return `${signed}.${keyring.sign(signed)}`;
}

/** The payload of a token that this deployment signed, whether or not it has expired. */
export function readEmbedToken(keyring: Keyring, token: string): TokenPayload | undefined {
  const dot = token.lastIndexOf('.');
  const signed = token.slice(0, dot);
  if (!signed.startsWith(EMBED_TOKEN_PREFIX) || !keyring.verify(signed, token.slice(dot + 1))) {
    return undefined;
  }
  return JSON.parse(Buffer.from(signed.slice(EMBED_TOKEN_PREFIX.length), 'base64url').toString());
}
