import { cutPageText } from '../../src/protocol/page-cut.ts';
import type { PageLimits } from '../../src/sdk/client/app-pages.ts';
import { outcomeUnknown } from '../../src/sdk/client/outcome-unknown.ts';
import { untilAborted } from '../../src/util/abort.ts';
import type { JsonObject } from '../../src/util/json.ts';
import type { Fields, Post } from './messages.ts';

/** The calls that a page has been given and has not answered. */
export class PendingCalls {
  readonly #post: Post;
  readonly #limits: PageLimits;
  readonly #open = new Map<unknown, { resolve(result: string): void; reject(error: Error): void }>();

  constructor(post: Post, limits: PageLimits) {
    this.#post = post;
    this.#limits = limits;
  }

  async send(callId: string, tool: string, args: JsonObject, signal: AbortSignal): Promise<string> {
    const answered = new Promise<string>((resolve, reject) => this.#open.set(callId, { resolve, reject }));
    const late = () => this.#open.get(callId)?.reject(outcomeUnknown("The app's page did not answer in time."));
    const timer = setTimeout(late, this.#limits.call_timeout_ms);
    this.#post('mcp-call-tool', { callId, tool, args });
    try {
      return await untilAborted(answered, signal);
    } finally {
      clearTimeout(timer);
      this.#open.delete(callId);
    }
  }

  /** The result is kept as text, so that a page cannot forge a status such as `outcome: 'unknown'`. */
  answer({ callId, result, error }: Fields): void {
    const call = this.#open.get(callId);
    const { result_chars } = this.#limits;
    if (typeof error === 'string') call?.reject(new Error(cutPageText(error, result_chars)));
    else if (typeof result === 'string') call?.resolve(cutPageText(result, result_chars));
    else call?.reject(outcomeUnknown("The app's page answered with neither a result nor an error in text."));
  }

  failAll(why: string): void {
    for (const call of this.#open.values()) call.reject(outcomeUnknown(why));
  }
}
