import { isDeepStrictEqual } from 'node:util';
import { jsonDigest } from '../../util/json.ts';
import { callsOf, type Entry } from '../chats/transcript.ts';
import { type Call, wasRun } from './call.ts';

const IDENTICAL_READS = 3;

/** A script's writes are compared with all before them, in every round. */
const digests = new WeakMap<object, string>();

function keyOf({ name, input }: Call): string {
  if (!digests.has(input)) digests.set(input, jsonDigest(input));
  return `${name} ${digests.get(input)}`;
}

/** The calls made for the latest message. A retry or an edit keeps the steps that wrote, so those are among them. */
export function callsForMessage(entries: readonly Entry[]): Call[] {
  return entries.slice(entries.findLastIndex(({ kind }) => kind === 'user') + 1).flatMap(callsOf);
}

/** Returns a test of whether a new write repeats one that ran for this message, or one that it was given before. */
export function repeatDetector(entries: readonly Entry[]): (write: Call) => boolean {
  const made = new Set(
    callsForMessage(entries)
      .filter((call) => !call.readOnly && wasRun(call))
      .map(keyOf),
  );
  return (write) => {
    const isRepeat = made.has(keyOf(write));
    made.add(keyOf(write));
    return isRepeat;
  };
}

/** Each result has a view of its own, however alike two are. */
const forModel = (result: Call['result']) => ({ ...result, screen: undefined });

/** Whether this read has now given the same result three times for this message. */
export function isStuckRead(entries: readonly Entry[], read: Call, result: Call['result']): boolean {
  if (read.parentCallId) return false;
  const isSame = (call: Call) =>
    !call.parentCallId &&
    call.name === read.name &&
    isDeepStrictEqual(call.input, read.input) &&
    isDeepStrictEqual(forModel(call.result), forModel(result));
  return callsForMessage(entries).filter(isSame).length >= IDENTICAL_READS - 1;
}
