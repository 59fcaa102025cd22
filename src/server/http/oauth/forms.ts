import { parse } from 'node:querystring';
import type { App } from '../app.ts';

const FORM = 'application/x-www-form-urlencoded';

/** Fits the longest token, and is small because the caller is not authenticated yet. */
export const bodyLimit = 32 * 1024;

/** A repeated field becomes a list, which every schema here refuses (RFC 6749 §3.2). */
export function acceptForms(app: App): void {
  app.addContentTypeParser(FORM, { parseAs: 'string' }, async (_request: unknown, text: string) => parse(text));
}

export const FORM_OR_JSON = [FORM, 'application/json'];
