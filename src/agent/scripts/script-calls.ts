import type { Catalog } from '../../tools/catalog.ts';
import { isObject, nestsDeeperThan, parseJson, sha256 } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { type Call, newCall, TrackedCall } from '../calls/call.ts';
import { makeCalls } from '../calls/make-calls.ts';
import { callsForMessage } from '../calls/repeats.ts';
import type { CallScope } from '../calls/scope.ts';
import { type DirectCalls, lastCallEntries } from '../chats/transcript.ts';
import { ScriptError } from './bridge.ts';
import type { ScriptRequest } from './program.ts';

/** Saving a call rewrites its entry, so a script's calls are spread over entries of this size. */
const CALLS_PER_ENTRY = 16;
const NAME_CHARS = 200;
const MAX_ARGUMENT_CHARS = 1_000_000;

const digestOf = ({ name, args }: ScriptRequest) => sha256(`${name} ${args}`).slice(0, 22);

/**
 * The calls of one script, in the order in which it made them. This record is the authority: on a replay, a call that
 * is in it is never made again, and a script that asks for something else in its place fails.
 */
export class ScriptCalls {
  readonly #scope: CallScope;
  readonly #catalog: Catalog;
  readonly #parentCallId: string;
  readonly #messageId: string;
  readonly #calls: TrackedCall[];
  #taken = 0;
  #argumentChars = 0;

  constructor(scope: CallScope, catalog: Catalog, parentCallId: string) {
    const entries = lastCallEntries(scope.chat.entries);
    this.#scope = scope;
    this.#catalog = catalog;
    this.#parentCallId = parentCallId;
    this.#messageId = entries[0]?.messageId ?? '';
    this.#calls = entries
      .flatMap((entry) => TrackedCall.allIn(scope.chat, entry))
      .filter(({ current }) => current.parentCallId === parentCallId);
  }

  get all(): Call[] {
    return this.#calls.map(({ current }) => current);
  }

  /** Gives each request its call, making those that are not on record yet. */
  async callsFor(requests: readonly ScriptRequest[]): Promise<TrackedCall[]> {
    const from = this.#taken;
    const recorded = this.#calls.slice(from, from + requests.length);
    if (recorded.some(({ current }, index) => current.requestDigest !== digestOf(requests[index] as ScriptRequest))) {
      throw new ScriptError(
        'The script asked for other calls when it was resumed. It must depend on nothing but its results.',
      );
    }
    this.#argumentChars += requests.reduce((sum, { args }) => sum + args.length, 0);
    const fresh = requests.slice(recorded.length);
    if (fresh.length > 0) {
      this.#requireRoomFor(fresh.length);
      const added = fresh.map((request) => this.#append(request));
      this.#calls.push(...added);
      await makeCalls(this.#scope, this.#catalog, added);
    }
    this.#taken += requests.length;
    return this.#calls.slice(from, this.#taken);
  }

  #requireRoomFor(count: number): void {
    const { chat, limits } = this.#scope;
    const made = callsForMessage(chat.entries).filter(({ parentCallId }) => parentCallId).length;
    if (made + count > limits.scripts.calls) {
      throw new ScriptError(
        `Scripts can make ${limits.scripts.calls} calls for one message. Ask the user how to go on.`,
      );
    }
    if (this.#argumentChars > MAX_ARGUMENT_CHARS) {
      throw new ScriptError(
        `The arguments of a script's calls can have ${MAX_ARGUMENT_CHARS} characters in all. Send less.`,
      );
    }
  }

  #append(request: ScriptRequest): TrackedCall {
    const { chat } = this.#scope;
    const parentCallId = this.#parentCallId;
    const given = parseJson(request.args);
    const input = isObject(given) && !nestsDeeperThan(given) ? given : undefined;
    const malformed = input ? undefined : 'Pass the arguments as one object.';
    const call = newCall({ type: 'call', name: oneLine(request.name, NAME_CHARS), input: input ?? {}, malformed });

    const last = chat.entries.at(-1);
    const hasRoom = last?.kind === 'calls' && last.parentCallId === parentCallId && last.parts.length < CALLS_PER_ENTRY;
    const entry: DirectCalls = hasRoom ? last : { kind: 'calls', messageId: this.#messageId, parentCallId, parts: [] };
    if (!hasRoom) chat.append(entry);
    entry.parts.push({ ...call, parentCallId, requestDigest: digestOf(request) });
    chat.touch(entry);
    return TrackedCall.allIn(chat, entry).at(-1) as TrackedCall;
  }
}
