import { fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { FileLimits } from '../infra/limits.ts';
import { Slots } from '../util/slots.ts';
import type { Job, Outcome, Parsed } from './parser/job.ts';
import { FileProblem } from './problem.ts';

const PACKAGE = dirname(createRequire(import.meta.url).resolve('turnpike/package.json'));
const PARSER = join(PACKAGE, 'dist/src/files/parser/main.js');

/** Who asks, and for how long they still want an answer. */
export interface Asker {
  owner: string;
  tenantId: string;
  signal: AbortSignal;
}

/** Reads each PDF and DOCX in a process of its own, which a file can hang, fill or crash without harm to a chat. */
export class Parsers {
  readonly #limits: FileLimits;
  readonly #slots: Slots;
  readonly #byTenant: Slots;
  readonly #waiting = new Set<Asker>();
  readonly #freed = new EventEmitter().setMaxListeners(0);

  constructor(limits: FileLimits) {
    this.#limits = limits;
    this.#slots = new Slots(limits.parsers, 1);
    this.#byTenant = new Slots(Number.POSITIVE_INFINITY, 1);
  }

  /** A tenant that has a parser gets no other while a tenant that has none is waiting. */
  #isNext({ owner, tenantId }: Asker): boolean {
    const hasNone = (tenant: string) => this.#byTenant.hasRoomFor(tenant);
    const givesWay = !hasNone(tenantId) && [...this.#waiting].some((other) => hasNone(other.tenantId));
    return this.#slots.hasRoomFor(owner) && !givesWay;
  }

  async parse(job: Omit<Job, 'memoryBytes'>, asker: Asker): Promise<Parsed> {
    const { owner, tenantId, signal } = asker;
    const { parseMs, parseBytes } = this.#limits;
    const giveUpAt = Date.now() + parseMs;
    this.#waiting.add(asker);
    try {
      while (!this.#isNext(asker)) {
        await once(this.#freed, 'freed', { signal: AbortSignal.timeout(Math.max(0, giveUpAt - Date.now())) });
      }
    } catch {
      throw new FileProblem('busy', 'Too many documents are being read right now. Try again in a moment.');
    } finally {
      this.#waiting.delete(asker);
      // Whoever gave way to this one may be next now.
      setImmediate(() => this.#freed.emit('freed'));
    }
    signal.throwIfAborted();
    // It gets no environment, which holds the keys.
    const child = fork(PARSER, {
      env: {},
      execArgv: [],
      stdio: 'ignore',
      serialization: 'advanced',
      signal,
      timeout: parseMs,
      killSignal: 'SIGKILL',
    });
    let outcome: Outcome | undefined;
    let failure: Error | undefined;
    child.on('error', (error) => {
      failure ??= error;
    });
    child.once('message', (message: Outcome) => {
      outcome = message;
      child.kill('SIGKILL');
    });
    const closed = new Promise<void>((resolve) => child.on('close', () => resolve()));
    this.#byTenant.fill(tenantId, closed, () => {});
    this.#slots.fill(owner, closed, () => this.#freed.emit('freed'));
    if (child.connected) child.send({ ...job, memoryBytes: parseBytes } satisfies Job, () => {});
    await closed;

    if (outcome && 'text' in outcome) return outcome;
    if (outcome) throw new FileProblem(outcome.code, outcome.message);
    if (failure) throw failure;
    const cause = child.killed ? `takes more than ${parseMs / 1000} s to read` : 'made its parser fail';
    throw new FileProblem('too_complex', `The file ${cause}. Split it or save it as text.`);
  }
}
