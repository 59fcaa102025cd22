import type { AskReason } from '../../protocol/approvals.ts';

/** Text that an outsider could have written, and that the model is assumed to obey. */
export interface UntrustedText {
  /** `unvetted` text holds back Always allow. `third_party` text also holds back `run` rules and frontend writes. */
  readonly level: 'unvetted' | 'third_party';
  /** What a card calls it. */
  readonly label: string;
  /** For a result: the id of its source, and its tool as the model names it. */
  readonly source?: string;
  readonly tool?: string;
  /** It does not hold back its own tool, or any tool of its own source. */
  readonly spares?: 'tool' | 'source';
  /** Set if nobody has marked its tool: the `source` and `tool` of the rule that would. */
  readonly unmarked?: string;
}

/** What untrusted text a chat has held. It only grows, so editing, retrying or compacting cannot clear it. */
export interface Taint {
  readonly read: readonly UntrustedText[];
  /** The sources that answered a call made after any untrusted text had arrived. */
  readonly fetchedAfterText: readonly string[];
  /** The same two facts for apps alone, which a card gives reasons of their own. */
  readonly apps: readonly string[];
  readonly fetchedAfterApp: readonly string[];
}

export const NO_TAINT: Taint = { read: [], fetchedAfterText: [], apps: [], fetchedAfterApp: [] };

/** A write's own result does not hold back its tool if it is no longer than this, as a receipt is. */
const RECEIPT_CHARS = 200;
/** Files can have any number of names. More of them would hold nothing more back. */
const MAX_SOURCELESS_TEXTS = 8;

export function withText(taint: Taint, text: UntrustedText): Taint {
  const alike = taint.read.filter(
    ({ level, source, tool, spares }) =>
      level === text.level && source === text.source && tool === text.tool && spares === text.spares,
  );
  const isKnown = alike.length >= MAX_SOURCELESS_TEXTS || alike.some(({ label }) => label === text.label);
  return isKnown ? taint : { ...taint, read: [...taint.read, text] };
}

/** A call that has its result. */
interface AnsweredCall {
  source: { id: string; thirdParty?: boolean };
  readOnly: boolean;
  /** What the model had read when it made the call. */
  tainted?: boolean;
  afterUntrustedText?: boolean;
}

/** `text` is null for a trusted result. `chars` is the result's length. */
export function withResult(before: Taint, call: AnsweredCall, text: UntrustedText | null, chars: number): Taint {
  const { id, thirdParty } = call.source;
  const add = (ids: readonly string[], applies: unknown) => (applies && !ids.includes(id) ? [...ids, id] : ids);
  const taint = {
    read: before.read,
    fetchedAfterText: add(before.fetchedAfterText, call.afterUntrustedText),
    apps: add(before.apps, thirdParty && text),
    fetchedAfterApp: add(before.fetchedAfterApp, call.tainted),
  };
  if (!text) return taint;
  const isReceipt = !call.readOnly && chars <= RECEIPT_CHARS;
  return withText(taint, isReceipt && !text.spares ? { ...text, spares: 'tool' } : text);
}

/** A call that would otherwise run unasked. */
export interface TaintedCall {
  source: string;
  tool: string;
  /** For a write, the least text that holds its permission back. */
  heldBackBy?: UntrustedText['level'];
  toApp: boolean;
  toThirdParty: boolean;
  openWorld: boolean;
}

export interface Holdback {
  reason: AskReason;
  by: readonly UntrustedText[];
}

/** Why untrusted text makes this call ask, if it does: the text may have ordered a write, or data to be sent out. */
export function holdbackOf(taint: Taint, call: TaintedCall): Holdback | undefined {
  const isOther = (source?: string) => source !== call.source;
  const unspared = taint.read.filter(
    ({ source, tool, spares }) => isOther(source) || !(spares === 'source' || (spares && tool === call.tool)),
  );
  const againstWrite = unspared.filter(({ level }) => level === 'third_party' || call.heldBackBy === 'unvetted');

  if (call.heldBackBy && taint.apps.some(isOther)) return { reason: 'cross_app_write', by: againstWrite };
  if (call.toApp && taint.fetchedAfterApp.some(isOther)) return { reason: 'cross_app_data', by: taint.read };
  if (call.toThirdParty && taint.fetchedAfterText.some(isOther)) return { reason: 'untrusted_text', by: taint.read };
  const by = call.openWorld ? unspared : call.heldBackBy ? againstWrite : [];
  return by.length > 0 ? { reason: 'untrusted_text', by } : undefined;
}
