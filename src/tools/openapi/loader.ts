import type { Egress } from '../../infra/egress/index.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import { withDeadline } from '../../util/abort.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import { SourceError } from '../source.ts';
import { type Api, readApi } from './api.ts';
import { readApiInThread } from './api-thread.ts';
import { DocumentProblem, parseDocument, readDocumentText } from './document.ts';
import { type ApiSetting, isUrl } from './settings.ts';

/** A smaller document is read in less time than a thread takes to start. */
const THREAD_FROM_CHARS = 200_000;

export interface ApiDeps {
  egress: Egress;
  limits: SourceLimits;
  log: Log;
}

/** Holds the last good version of an API's document. A file is read once, and a URL again whenever it is old. */
export class ApiLoader {
  readonly #setting: ApiSetting;
  readonly #prefix: string | undefined;
  readonly #deps: ApiDeps;
  #current?: Api;
  /** The version that was read last, good or not. */
  #latest?: { api: Api; digest: string };
  #loading?: Promise<void>;
  #refreshAt = Number.POSITIVE_INFINITY;

  /** The first of the APIs has no prefix, so that its tools keep their names when another is added. */
  constructor(setting: ApiSetting, position: number, deps: ApiDeps) {
    this.#setting = setting;
    this.#prefix = position > 0 ? setting.slug : undefined;
    this.#deps = deps;
  }

  /** A bad file stops the start. A URL does not, and is not waited for, since the host may start after Turnpike. */
  async open(): Promise<void> {
    const { name, spec } = this.#setting;
    if (isUrl(spec)) return void this.#refresh();
    await this.#load().catch((error) => {
      if (!(error instanceof DocumentProblem)) throw error;
      throw new TurnpikeError('invalid_setting', `apis: the document of ${name} ${error.message}.`);
    });
  }

  /** Waits only while there is no version at all. Rejects with a `SourceError`, or with the signal's reason. */
  async get(signal: AbortSignal): Promise<Api> {
    if (this.#current && Date.now() >= this.#refreshAt) void this.#refresh();
    if (this.#current) return this.#current;
    const missing = new SourceError(
      'source_unavailable',
      `The description of ${this.#setting.name} could not be loaded.`,
    );
    const deadline = { timeoutMs: this.#deps.limits.listTimeoutMs, tooSlow: missing, stopped: signal };
    await withDeadline(deadline, () => this.#refresh());
    return this.#current ?? Promise.reject(missing);
  }

  #refresh(): Promise<void> {
    const { limits, log } = this.#deps;
    this.#loading ??= this.#load()
      .then(
        () => limits.cacheMs,
        (error: Error) => {
          const fields = { api: this.#setting.name, detail: `The document ${error.message}.` };
          log.warn({ ...fields, keptLastGood: Boolean(this.#current) }, 'an API document could not be loaded');
          return Math.min(limits.skipMs, limits.cacheMs);
        },
      )
      .then((waitMs) => {
        this.#refreshAt = Date.now() + waitMs;
        this.#loading = undefined;
      });
    return this.#loading;
  }

  async #load(): Promise<void> {
    const { log } = this.#deps;
    const { name } = this.#setting;
    const api = await this.read();
    if (api === this.#current) return;
    const { tools, changes } = api.listing;
    for (const pattern of api.idlePatterns) log.warn({ api: name, pattern }, 'a pattern matches no operation');
    for (const { action, tool, message } of changes) {
      if (action === 'dropped') log.warn({ api: name, tool, detail: message }, 'an operation was dropped');
    }
    if (tools.length === 0) throw new DocumentProblem('leaves no operation to offer; "turnpike doctor" says why');
    log.info({ api: name, operations: tools.length }, 'an API document was loaded');
    this.#current = api;
  }

  /** The document as it is now. Rejects with a `DocumentProblem`. */
  async read(): Promise<Api> {
    const { egress, limits } = this.#deps;
    const { spec, baseUrl, headers } = this.#setting;
    const text = await readDocumentText(spec, {
      dispatcher: egress.dispatcher('internal', 'brief'),
      signal: AbortSignal.timeout(limits.callTimeoutMs),
      // The configured headers are for the API, and a document may be kept anywhere.
      headers: isUrl(spec) && new URL(spec).origin === new URL(baseUrl).origin ? headers : {},
    });
    const digest = sha256(text);
    if (digest !== this.#latest?.digest) {
      // A file is read before the first request, but a URL while turns are streaming.
      const api =
        isUrl(spec) && text.length > THREAD_FROM_CHARS
          ? await readApiInThread({ text, setting: this.#setting, limits, prefix: this.#prefix })
          : await readApi(await parseDocument(text), this.#setting, limits, this.#prefix);
      this.#latest = { digest, api };
    }
    return this.#latest.api;
  }
}
