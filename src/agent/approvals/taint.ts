import type { AskReason } from '../../protocol/approvals.ts';
import type { Tool } from '../../tools/source.ts';

type Origin = { id: string; thirdParty?: boolean };

/** Whose results a chat holds, by source id. It only grows, so trimming or retrying cannot clear it. */
export interface Taint {
  /** Apps that have answered. The model is assumed to obey them. */
  readonly apps: readonly string[];
  /** Sources that answered a call made after some app had. */
  readonly tainted: readonly string[];
}

export const NO_TAINT: Taint = { apps: [], tainted: [] };

/** `tainted` says whether the model had read an app's result when it made this call. */
export function withResult(taint: Taint, source: Origin, tainted: boolean): Taint {
  const add = (ids: readonly string[], applies: boolean) =>
    applies && !ids.includes(source.id) ? [...ids, source.id] : ids;
  return { apps: add(taint.apps, source.thirdParty === true), tainted: add(taint.tainted, tainted) };
}

/** Why a call must ask, if an app's result may have led to it: to a write elsewhere, or to sending data out. */
export function crossAppReason(taint: Taint, tool: Tool, source: Origin): AskReason | undefined {
  const isOther = (id: string) => id !== source.id;
  if (tool.mode !== 'read' && taint.apps.some(isOther)) return 'cross_app_write';
  return source.thirdParty && taint.tainted.some(isOther) ? 'cross_app_data' : undefined;
}
