import { oneLine } from '../../util/text.ts';

type DropReason =
  | 'definition_invalid'
  | 'definition_too_deep'
  | 'name_invalid'
  | 'name_duplicate'
  | 'too_many_tools'
  | 'task_required'
  | 'operation_unusable'
  | 'header_invalid'
  | 'schema_invalid'
  | 'schema_not_object'
  | 'schema_too_large'
  | 'schema_too_deep'
  | 'schema_too_complex'
  | 'schema_dialect_unknown'
  | 'schema_async'
  | 'schema_ref_external'
  | 'schema_ref_dangling'
  | 'schema_ref_cycle';

type ChangeReason =
  | 'name_rewritten'
  | 'description_cut'
  | 'text_repaired'
  | 'mode_contradictory'
  | 'schema_repaired'
  | 'pattern_unchecked'
  | 'instructions_cut';

/** Records a rewrite. The message says what was found and what to change. */
export type Note = (reason: ChangeReason, message: string) => void;

/** Thrown to drop one tool from a listing, with the reason. */
export class UnusableTool {
  readonly reason: DropReason;
  readonly message: string;

  constructor(reason: DropReason, message: string) {
    this.reason = reason;
    this.message = message;
  }
}

/** A short, one-line quotation of an untrusted value, for a message. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 80 ? `${oneLine(text, 80)}…` : oneLine(text, 80);
}
