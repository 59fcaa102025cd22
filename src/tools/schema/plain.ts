import { type Json, nestsDeeperThan } from '../../util/json.ts';
import type { Note } from './findings.ts';

/** `JSON.stringify` escapes a surrogate only if it stands alone. An escaped backslash is matched to step over it. */
const ESCAPED_SURROGATE = /(\\\\)|\\ud[89a-f][0-9a-f]{2}/g;

/** The value as JSON text; `undefined` if it nests too deeply or JSON cannot express it. */
export function serialize(value: unknown): string | undefined {
  try {
    return nestsDeeperThan(value) ? undefined : (JSON.stringify(value) ?? 'null');
  } catch {
    return undefined;
  }
}

/** Reads what `serialize` wrote, with U+FFFD for half a character, so that the result can be hashed and sent. */
export function deserialize(text: string, note: Note): Json {
  const whole = text.replace(ESCAPED_SURROGATE, (_match, backslash?: string) => backslash ?? '\ufffd');
  if (whole !== text) note('text_repaired', 'Half of a character, such as a cut emoji, was replaced. Send whole ones.');
  return JSON.parse(whole);
}
