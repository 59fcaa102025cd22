import type { Answer, Question } from '../../protocol/questions.ts';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import type { AskVisitor } from '../elicitation/question.ts';
import { asFailure, Failure, RPC, type RpcError } from './failure.ts';
import { readQuestion, unusable } from './question.ts';
import type { Secrets } from './secrets.ts';
import type { ServerContext } from './server-context.ts';

/** What an interview needs of the operation that holds it. */
interface Operation {
  readonly visit: ServerContext;
  readonly secrets: Secrets;
  readonly call?: { ask?: AskVisitor };
  offTheClock<Value>(wait: () => Promise<Value>): Promise<Value>;
}

export const ELICIT = 'elicitation/create';
const QUESTIONS_PER_CALL = 10;

/** The questions that a server asks during one call. They are put one at a time, with the deadline's clock stopped. */
export class Elicitation {
  readonly #operation: Operation;
  readonly #over = new AbortController();
  /** By the id of the server's request. */
  readonly #open = new Map<Json | undefined, AbortController>();
  #queue: Promise<unknown> = Promise.resolve();
  #count = 0;

  constructor(operation: Operation) {
    this.#operation = operation;
  }

  /** Answers the `inputRequests` of a result in the modern era. Throws a `Failure` if the call is not to go on. */
  async answerAll(requests: JsonObject): Promise<JsonObject> {
    const questions = Object.entries(requests).map(([key, request]): [string, Question] => {
      if (!isObject(request) || request.method !== ELICIT) throw unusable('it is not for the user');
      return [key, this.#read(request.params)];
    });
    const answers: [string, Answer][] = [];
    for (const [key, question] of questions) {
      const answer = await this.#put(question, this.#over.signal);
      if (!answer) throw new Failure('question', 'asked a question, and the call ended before it was answered');
      answers.push([key, answer]);
    }
    return Object.fromEntries(answers);
  }

  /** The response to a request of the handshake era, or nothing once the server no longer wants one. */
  async respond({ id = null, params }: JsonObject): Promise<JsonObject | undefined> {
    const withdrawal = new AbortController();
    const withdrawn = AbortSignal.any([withdrawal.signal, this.#over.signal]);
    this.#open.set(id, withdrawal);
    try {
      const result = (await this.#put(this.#read(params), withdrawn)) ?? { action: 'cancel' };
      return withdrawn.aborted ? undefined : { jsonrpc: '2.0', id, result };
    } catch (error) {
      const message = `The server ${asFailure(error).message}.`;
      return { jsonrpc: '2.0', id, error: { code: RPC.invalidParams, message } };
    } finally {
      this.#open.delete(id);
    }
  }

  /** Shows the links that an error names as the call's precondition. Returns what the model is told of that. */
  async showLinks({ data }: RpcError): Promise<string> {
    const links = isObject(data) && Array.isArray(data.elicitations) ? data.elicitations : [];
    const { name } = this.#operation.visit.server;
    try {
      const questions = links.map((link) => this.#read(isObject(link) ? { ...link, mode: 'url' } : link));
      if (questions.length === 0) throw unusable('it has no link');
      for (const question of questions) {
        const answer = await this.#put(question, this.#over.signal);
        if (answer?.action !== 'accept') return `${name} needs the user to visit a page first, and they have not.`;
      }
      return `${name} needed the user to visit a page first. They say that they have, so the call can be made again.`;
    } catch (error) {
      return `${name} ${asFailure(error).message}.`;
    }
  }

  withdraw(requestId: Json | undefined): void {
    this.#open.get(requestId)?.abort();
  }

  end(): void {
    this.#over.abort();
  }

  #read(params: Json | undefined): Question {
    if (++this.#count > QUESTIONS_PER_CALL) throw unusable(`a call may ask ${QUESTIONS_PER_CALL} at most`);
    return readQuestion(params, this.#operation.secrets);
  }

  #put(question: Question, withdrawn: AbortSignal): Promise<Answer | undefined> {
    const ask = this.#operation.call?.ask;
    if (!ask) return Promise.resolve({ action: 'decline' });
    const answer = this.#queue.then(() =>
      withdrawn.aborted ? undefined : this.#operation.offTheClock(() => ask(question, withdrawn)),
    );
    this.#queue = answer;
    return answer;
  }
}
