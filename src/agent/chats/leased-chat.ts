import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Channel } from '../../tools/traits.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { Call } from '../calls/call.ts';
import { auditRow } from './audit.ts';
import { findEntries, readAroundEdit } from './earlier.ts';
import { type NoticeEvent, rewindNotices, withNotice } from './notices.ts';
import { deleteEntriesFrom, updateLeasedChat, upsertAudit, upsertEntry } from './rows.ts';
import { memoryJson, upgradeTaint } from './stored.ts';
import { type ChatMemory, callsOf, type Entry, hasFailure, type Transcript } from './transcript.ts';

const RELEASE_ATTEMPTS = 60;
const RELEASE_ATTEMPTS_PER_LEASE = 15;

export interface ChatLease {
  store: Store;
  visitor: Visitor;
  chatId: string;
  channel: Channel;
  /** The id of the turn that holds the chat. */
  holder: string;
  leaseMs: number;
}

type ChatRow = Pick<Tables['chats'], 'key' | 'title' | 'version' | 'updated_at' | 'held_until'>;

/**
 * A chat that one turn has leased. Changes are made in memory and written by `save`, which succeeds only while the
 * lease lasts. So a turn that was taken for dead can record no intent, and can send no write.
 */
export class LeasedChat implements Transcript {
  readonly key: string;
  readonly id: string;
  readonly memory: ChatMemory;
  /** Rises with every save. */
  readonly version: number;
  /** When it last changed, before this lease. */
  readonly updatedAt: number;
  title: string;
  entries: Entry[];
  /** Position in the whole chat of `entries[0]`. */
  offset: number;
  readonly #lease: ChatLease;
  readonly #touched = new Set<Entry>();
  /** What the audit record already says of each call. */
  readonly #audited = new Map<string, string>();
  #renewedUntil: number;
  #rewound = false;
  #unsavedTokens = 0;
  #unsavedCostUsd = 0;
  #hasUnknownCost = false;
  #saving: Promise<unknown> = Promise.resolve();

  constructor(lease: ChatLease, row: ChatRow, memory: ChatMemory, window: Entry[]) {
    this.#lease = lease;
    this.id = lease.chatId;
    this.key = row.key;
    this.title = row.title;
    this.version = row.version;
    this.updatedAt = row.updated_at;
    this.#renewedUntil = row.held_until;
    this.memory = memory;
    this.entries = window;
    this.offset = memory.windowStart;
    upgradeTaint(memory, window);
  }

  /** The entries that the model is shown. */
  get window(): Entry[] {
    return this.entries.slice(this.memory.windowStart - this.offset);
  }

  touch(entry: Entry): void {
    this.#touched.add(entry);
  }

  append(entry: Entry): void {
    this.entries.push(entry);
    this.touch(entry);
  }

  /** Drops everything from `entries[index]` on. */
  rewind(index: number): void {
    rewindNotices(this.memory.notices, this.offset + index + Number(this.entries[index]?.kind === 'user'));
    this.entries.length = index;
    if (this.offset + index < this.memory.windowStart) {
      this.memory.windowStart = this.offset;
      this.memory.summary = undefined;
    }
    this.#rewound = true;
  }

  replaceFrom(position: number, entries: readonly Entry[]): void {
    this.rewind(position - this.offset);
    for (const entry of entries) this.append(entry);
  }

  /** Once one cost is unknown, so is the chat's. */
  spend(tokens: number, costUsd: number | null): void {
    this.#unsavedTokens += tokens;
    this.#unsavedCostUsd += costUsd ?? 0;
    this.#hasUnknownCost ||= costUsd === null;
  }

  recordNotice(event: NoticeEvent): void {
    this.memory.notices = withNotice(this.memory.notices ?? [], event, this.offset + this.entries.length);
  }

  /** Only the window is read at first, so that a turn costs the same however long the chat has grown. */
  earlierEntries(wanted: (entry: Entry) => boolean): Promise<Entry[]> {
    return findEntries(this.#lease.store.db, this.key, this.offset, wanted);
  }

  async earlierCalls(wanted: (call: Call) => boolean): Promise<Call[]> {
    return (await this.earlierEntries((entry) => callsOf(entry).some(wanted))).flatMap(callsOf).filter(wanted);
  }

  /** The index in `entries` of the user's message with this id, or -1. */
  async indexOfMessage(id: string): Promise<number> {
    const stored =
      this.offset > 0 &&
      (await this.#lease.store.db
        .selectFrom('entries')
        .select('seq')
        .where('chat_key', '=', this.key)
        .where('user_message_id', '=', id)
        .executeTakeFirst());
    if (stored && stored.seq < this.offset) {
      const earlier = await readAroundEdit(this.#lease.store.db, this.key, stored.seq, this.offset);
      this.entries = [...earlier, ...this.entries];
      this.offset -= earlier.length;
    }
    return this.entries.findLastIndex((entry) => entry.kind === 'user' && entry.id === id);
  }

  /** Writes what has changed and renews the lease, or with `release` ends it. */
  save(options: { durable?: boolean; release?: boolean } = {}): Promise<void> {
    const saved = this.#saving.then(() => this.#write(options));
    this.#saving = saved.catch(() => {});
    return saved;
  }

  /** Retries a release that a database outage failed, so that a write whose reply came is not left as unknown. */
  async releaseLater(failure: unknown): Promise<void> {
    for (let left = RELEASE_ATTEMPTS; left > 0 && (failure as TurnpikeError)?.code === 'store_unavailable'; left--) {
      await sleep(this.#lease.leaseMs / RELEASE_ATTEMPTS_PER_LEASE, undefined, { ref: false });
      failure = await this.save({ release: true }).catch((error) => error);
    }
  }

  /** Ends the lease and writes nothing. If even that fails, the lease expires by itself. */
  async abandon(): Promise<void> {
    await this.#lease.store.db
      .updateTable('chats')
      .set({ holder: null, held_until: 0 })
      .where('key', '=', this.key)
      .where('holder', '=', this.#lease.holder)
      .execute()
      .catch(() => {});
  }

  async #write({ durable, release }: { durable?: boolean; release?: boolean }): Promise<void> {
    const { store, holder, leaseMs } = this.#lease;
    const now = Date.now();
    const touched = new Set(this.#touched);
    const [rewound, tokens, length] = [this.#rewound, this.#unsavedTokens, this.offset + this.entries.length];
    const entries = this.#entryRows(touched);
    const calls = new Map([...touched].flatMap(callsOf).map((call) => [call.id, call]));
    const audit = [...calls.values()]
      .map((call) => auditRow(this.#lease, this.key, call, now))
      .filter((row) => this.#audited.get(row.call_id) !== row.body);
    const changed = touched.size > 0;
    this.#renewedUntil = Math.max(now + leaseMs, this.#renewedUntil + 1);
    const update = {
      key: this.key,
      holder,
      renewedUntil: this.#renewedUntil,
      nextHolder: release ? null : holder,
      heldUntil: release ? 0 : this.#renewedUntil,
      memory: memoryJson({ ...this.memory, taintCovers: length }),
      versions: Number(changed),
      tokens: changed ? tokens : 0,
      costUsd: this.#hasUnknownCost ? null : this.#unsavedCostUsd,
      failed: Number([...touched].some(hasFailure) || !!this.memory.notices?.some(({ type }) => type === 'error')),
      updatedAt: changed ? now : null,
    };
    this.#touched.clear();

    const { db } = store;
    const writes = [
      ...(rewound ? [deleteEntriesFrom(db, { chatKey: this.key, from: length })] : []),
      ...entries.map((row) => upsertEntry(db, row)),
      ...audit.map((row) => upsertAudit(db, row)),
    ];
    try {
      const stored = await store.writeGuarded({ guard: updateLeasedChat(db, update), writes }, { durable });
      if (!stored) throw new TurnpikeError('chat_busy', 'Another turn has taken this chat over.');
      if (release) this.title = stored.title;
    } catch (error) {
      for (const entry of touched) this.touch(entry);
      throw error;
    }
    if (rewound) this.#rewound = false;
    this.#unsavedTokens -= update.tokens;
    this.#unsavedCostUsd -= update.costUsd ?? 0;
    for (const row of audit) this.#audited.set(row.call_id, row.body);
  }

  #entryRows(touched: ReadonlySet<Entry>): Tables['entries'][] {
    return this.entries.flatMap((entry, index) => {
      if (!touched.has(entry)) return [];
      const user_message_id = entry.kind === 'user' ? entry.id : null;
      return { chat_key: this.key, seq: this.offset + index, user_message_id, body: JSON.stringify(entry) };
    });
  }
}
