import { fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { FileLimits } from '../infra/limits.ts';
import { Slots } from '../util/slots.ts';
import type { DocumentJob, ImageJob, Job, Outcome } from './parser/job.ts';
import { FileProblem } from './problem.ts';
import type { Reading } from './reading.ts';

const PACKAGE = dirname(createRequire(import.meta.url).resolve('turnpike/package.json'));
const PARSER = join(PACKAGE, 'dist/src/files/parser/main.js');

/** The share of `parseMs` after which a long document is cut short, so that what was read is not lost. */
const READING_SHARE = 0.7;

/** Who wants a file parsed, and the signal that cancels it. */
export interface Requester {
  owner: string;
  tenantId: string;
  signal: AbortSignal;
}

/** Parses each file in its own process, so that a hang, a memory spike or a crash cannot harm a chat. */
export class Parsers {
  readonly #limits: FileLimits;
  readonly #slots: Slots;
  readonly #byTenant: Slots;
  readonly #waiting = new Set<Requester>();
  readonly #freed = new EventEmitter().setMaxListeners(0);

  constructor(limits: FileLimits) {
    this.#limits = limits;
    this.#slots = new Slots(limits.parsers, 1);
    this.#byTenant = new Slots(Number.POSITIVE_INFINITY, 1);
  }

  /** A tenant that has a parser gets no other while a tenant that has none is waiting. */
  #isNext({ owner, tenantId }: Requester): boolean {
    const hasNoParser = (tenant: string) => this.#byTenant.hasRoomFor(tenant);
    const mustYield = !hasNoParser(tenantId) && [...this.#waiting].some((other) => hasNoParser(other.tenantId));
    return this.#slots.hasRoomFor(owner) && !mustYield;
  }

  parse(job: Omit<DocumentJob, 'stopAt'>, requester: Requester): Promise<Reading> {
    return this.#run(() => ({ ...job, stopAt: Date.now() + this.#limits.parseMs * READING_SHARE }), requester);
  }

  /** Gives a JPEG. */
  scale(job: ImageJob, requester: Requester): Promise<Uint8Array> {
    return this.#run(() => job, requester);
  }

  async #run<Result>(jobNow: () => Job, requester: Requester): Promise<Result> {
    const { owner, tenantId, signal } = requester;
    const { parseMs, parseBytes } = this.#limits;
    const giveUpAt = Date.now() + parseMs;
    this.#waiting.add(requester);
    try {
      while (!this.#isNext(requester)) {
        await once(this.#freed, 'freed', { signal: AbortSignal.timeout(Math.max(0, giveUpAt - Date.now())) });
      }
    } catch {
      throw new FileProblem('busy', 'Too many documents are being read right now. Try again in a moment.');
    } finally {
      this.#waiting.delete(requester);
      // A request that yielded to this one may be next now.
      setImmediate(() => this.#freed.emit('freed'));
    }
    signal.throwIfAborted();
    // The child gets an empty environment, since ours holds API keys.
    const child = fork(PARSER, {
      env: {},
      execArgv: [],
      stdio: 'ignore',
      serialization: 'advanced',
      signal,
      timeout: parseMs,
      killSignal: 'SIGKILL',
    });
    let outcome: Outcome<Result> | undefined;
    let failure: Error | undefined;
    child.on('error', (error) => {
      failure ??= error;
    });
    child.once('message', (message: Outcome<Result>) => {
      outcome = message;
      child.kill('SIGKILL');
    });
    const closed = new Promise<void>((resolve) => child.on('close', () => resolve()));
    this.#byTenant.occupy(tenantId, closed, () => {});
    this.#slots.occupy(owner, closed, () => this.#freed.emit('freed'));
    if (child.connected) child.send({ job: jobNow(), memoryBytes: parseBytes }, () => {});
    await closed;

    if (outcome && 'result' in outcome) return outcome.result;
    if (outcome) throw new FileProblem(outcome.code, outcome.message);
    if (failure) throw failure;
    const cause = child.killed ? `takes more than ${parseMs / 1000} s to read` : 'made its parser fail';
    throw new FileProblem('too_complex', `The file ${cause}. Split it or save it as text.`);
  }
}
