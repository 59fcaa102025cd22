import { steadyNow } from '../../util/time.ts';
import type { Listing } from '../source.ts';

/** The maps' own cost for one entry, roughly. */
const ENTRY_BYTES = 200;

interface SharedListing {
  listing: Listing;
  bytes: number;
  users: number;
}

interface Entry {
  copy: SharedListing;
  expiresAt: number;
  /** The scope's `listGeneration` when the fetch began. The entry is stale once that has changed. */
  generation: object;
}

/** An LRU cache of listings, limited by bytes. Equal listings share one copy, which is counted once. */
export class ListingCache {
  readonly #maxBytes: number;
  readonly #entries = new Map<string, Entry>();
  readonly #copies = new Map<string, SharedListing>();
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get(key: string, generation: object): Listing | undefined {
    const entry = this.#entries.get(key);
    if (!entry || entry.generation !== generation || entry.expiresAt <= steadyNow()) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.copy.listing;
  }

  /** Returns the shared copy. */
  set(key: string, generation: object, listing: Listing, freshMs: number): Listing {
    const copy = this.#copies.get(listing.digest) ?? { listing, bytes: sizeOf(listing), users: 0 };
    if (copy.users++ === 0) this.#bytes += copy.bytes;
    this.#copies.set(listing.digest, copy);
    this.delete(key);
    this.#entries.set(key, { copy, generation, expiresAt: steadyNow() + freshMs });
    this.#bytes += key.length + ENTRY_BYTES;
    // One listing that can never fit must not push out all the others.
    if (copy.bytes > this.#maxBytes) this.delete(key);
    for (const [oldest, { expiresAt }] of this.#entries) {
      if (this.#bytes <= this.#maxBytes && expiresAt > steadyNow()) break;
      this.delete(oldest);
    }
    return copy.listing;
  }

  delete(key: string): void {
    const copy = this.#entries.get(key)?.copy;
    if (!copy) return;
    this.#entries.delete(key);
    this.#bytes -= key.length + ENTRY_BYTES;
    if (--copy.users > 0) return;
    this.#copies.delete(copy.listing.digest);
    this.#bytes -= copy.bytes;
  }
}

function sizeOf({ tools, viewOnlyTools = [], changes, instructions = '' }: Listing): number {
  const toolBytes = [...tools, ...viewOnlyTools].reduce((sum, tool) => sum + tool.bytes + ENTRY_BYTES, 0);
  return toolBytes + JSON.stringify(changes).length + instructions.length;
}
