import { hash } from 'node:crypto';
import canonicalize from 'canonicalize';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** The deepest nesting accepted from a browser, a model or a server. Recursive code relies on it. */
export const MAX_JSON_DEPTH = 64;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Parses text that may not be JSON; `undefined` if it is not. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function nestsDeeperThan(value: unknown, depth: number = MAX_JSON_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) return true;
  return (Array.isArray(value) ? value : Object.values(value)).some((item) => nestsDeeperThan(item, depth - 1));
}

/** SHA-256 in base64url. */
export function sha256(text: string | Uint8Array): string {
  return hash('sha256', text, 'base64url');
}

/** SHA-256 over RFC 8785 JSON, so key order makes no difference. */
export function jsonDigest(value: unknown): string {
  return sha256(canonicalize(value) ?? '');
}
