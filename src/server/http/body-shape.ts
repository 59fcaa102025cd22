import { TurnpikeError } from '../../util/errors.ts';
import { MAX_JSON_DEPTH } from '../../util/json.ts';

/** Three bytes of JSON can take sixty once parsed, and several hundred as a validation error. */
const MAX_VALUES = 500_000;
const MAX_MEMBERS = 100_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

const refusal = (excess: string) => new TurnpikeError('invalid_request', `The body ${excess}`);

/** Takes a body chunk by chunk, and refuses JSON that nests too deep or holds too much before parsing has spent the memory. */
export function shapeChecker(): (chunk: Buffer) => void {
  const outerMembers: number[] = [];
  let members = 1;
  let values = 1;
  let inString = false;
  /** 1 if the last chunk ended in a backslash, which escapes the first byte of the next. */
  let overrun = 0;
  return (bytes) => {
    let at = overrun;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        inString = !inString;
      } else if (inString) {
        if (byte === BACKSLASH) at++;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
        members = outerMembers.pop() ?? 1;
      } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (outerMembers.push(members) > MAX_JSON_DEPTH) {
          throw refusal(`nests more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`);
        }
        members = 1;
        values++;
      } else if (byte === COMMA) {
        if (++members > MAX_MEMBERS)
          throw refusal(`has a list or object of more than ${MAX_MEMBERS} items. Shorten it.`);
        values++;
      }
      if (values > MAX_VALUES) throw refusal(`holds more than ${MAX_VALUES} values. Send less at a time.`);
    }
    overrun = at - bytes.length;
  };
}
