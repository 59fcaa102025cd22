import type { SourceLimits } from '../config/limits.ts';
import type { JsonObject } from '../json.ts';
import { buildListing } from './listing.ts';
import type { Source } from './source.ts';

/** A tool that the visitor's page runs. */
export interface PageTool {
  name: string;
  description?: string;
  parameters?: JsonObject;
  readOnly?: boolean;
  /** Asks before every call. */
  confirmation?: boolean;
}

/** A browser is untrusted, and can send new schemas to be checked with every request. */
const SCHEMA_BYTES = 16 * 1024;

/** It has no `call`: the turn pauses, and the browser brings the result. */
export function pageSource(tools: readonly PageTool[], limits: SourceLimits): Source {
  const raw = tools.map(({ name, description, parameters, readOnly, confirmation }) => ({
    name,
    description,
    inputSchema: parameters,
    annotations: { readOnlyHint: readOnly === true },
    _meta: confirmation ? { confirmation: 'required' } : {},
  }));
  return {
    id: 'page',
    kind: 'page',
    name: 'This page',
    address: 'page',
    resultChars: limits.resultChars,
    list: async () => buildListing(raw, { kind: 'page', limits: { ...limits, schemaBytes: SCHEMA_BYTES } }),
  };
}
