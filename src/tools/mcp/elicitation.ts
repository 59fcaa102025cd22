import type { Answer, Question } from '../../protocol/questions.ts';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import type { AskVisitor } from '../elicitation/question.ts';
import { asFailure, Failure, RPC, type RpcError } from './failure.ts';
import { invalidQuestion, readQuestion } from './question.ts';
import type { Secrets } from './secrets.ts';
import type { ServerContext } from './server-context.ts';

/** The part of `Operation` that is needed here. Importing the class would make a cycle. */
interface Operation {
  readonly context: ServerContext;
  readonly secrets: Secrets;
  readonly call?: { ask?: AskVisitor };
  withDeadlinePaused<Value>(wait: () => Promise<Value>): Promise<Value>;
}

export const ELICIT = 'elicitation/create';
const QUESTIONS_PER_CALL = 10;

/** The questions that a server asks during one call. They are shown one at a time, with the deadline paused. */
export class Elicitation {
  readonly #operation: Operation;
  readonly #callEnded = new AbortController();
  /** The open questions, by the id of the server's request. */
  readonly #open = new Map<Json | undefined, AbortController>();
  #queue: Promise<unknown> = Promise.resolve();
  #count = 0;

  constructor(operation: Operation) {
    this.#operation = operation;
  }

  /** Answers the `inputRequests` of a result in the modern era. Throws a `Failure` if the call is not to go on. */
  async answerAll(requests: JsonObject): Promise<JsonObject> {
    const questions = Object.entries(requests).map(([key, request]): [string, Question] => {
      if (!isObject(request) || request.method !== ELICIT) throw invalidQuestion('it is not for the user');
      return [key, this.#read(request.params)];
    });
    const answers: [string, Answer][] = [];
    for (const [key, question] of questions) {
      const answer = await this.#ask(question, this.#callEnded.signal);
      if (!answer) throw new Failure('question', 'asked a question, and the call ended before it was answered');
      answers.push([key, answer]);
    }
    return Object.fromEntries(answers);
  }

  /** Makes the response to a handshake-era `elicitation/create`. Returns nothing if the question was withdrawn. */
  async respond({ id = null, params }: JsonObject): Promise<JsonObject | undefined> {
    const withdrawal = new AbortController();
    const withdrawn = AbortSignal.any([withdrawal.signal, this.#callEnded.signal]);
    this.#open.set(id, withdrawal);
    try {
      const result = (await this.#ask(this.#read(params), withdrawn)) ?? { action: 'cancel' };
      return withdrawn.aborted ? undefined : { jsonrpc: '2.0', id, result };
    } catch (error) {
      const message = `The server ${asFailure(error).message}.`;
      return { jsonrpc: '2.0', id, error: { code: RPC.invalidParams, message } };
    } finally {
      this.#open.delete(id);
    }
  }

  /** Shows the pages that a `LINK_REQUIRED` error asks the visitor to open. Returns the message for the model. */
  async showLinks({ data }: RpcError): Promise<string> {
    const links = isObject(data) && Array.isArray(data.elicitations) ? data.elicitations : [];
    const { name } = this.#operation.context.server;
    try {
      const questions = links.map((link) => this.#read(isObject(link) ? { ...link, mode: 'url' } : link));
      if (questions.length === 0) throw invalidQuestion('it has no link');
      for (const question of questions) {
        const answer = await this.#ask(question, this.#callEnded.signal);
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
    this.#callEnded.abort();
  }

  #read(params: Json | undefined): Question {
    if (++this.#count > QUESTIONS_PER_CALL) throw invalidQuestion(`a call may ask ${QUESTIONS_PER_CALL} at most`);
    return readQuestion(params, this.#operation.secrets);
  }

  #ask(question: Question, withdrawn: AbortSignal): Promise<Answer | undefined> {
    const ask = this.#operation.call?.ask;
    if (!ask) return Promise.resolve({ action: 'decline' });
    const answer = this.#queue.then(() =>
      withdrawn.aborted ? undefined : this.#operation.withDeadlinePaused(() => ask(question, withdrawn)),
    );
    this.#queue = answer;
    return answer;
  }
}
