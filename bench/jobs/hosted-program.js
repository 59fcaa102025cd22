import { setImmediate as settled } from 'node:timers/promises';

const AsyncFunction = (async () => {}).constructor;

/** OpenAI's side of programmatic tool calling: it runs the model's code, and hands each tool call to the client. */
export class HostedProgram {
  #waiting = new Map();
  #unsent = [];
  #ended;

  constructor({ id, input }, newId) {
    const caller = { type: 'program', caller_id: id };
    const toolNamed = (_, name) => (input) =>
      new Promise((resolve) => {
        const call = { id: newId(), name, input, caller };
        this.#unsent.push(call);
        this.#waiting.set(call.id, resolve);
      });
    new AsyncFunction('tools', input.code)(new Proxy({}, { get: toolNamed })).then((value) => {
      this.#ended = {
        type: 'program_output',
        id: `po_${id}`,
        call_id: id,
        result: JSON.stringify(value),
        status: 'completed',
      };
    });
  }

  /** Gives it the results among a request's items. Resolves to its next `calls`, or to the item with which it `ended`. */
  async resume(items) {
    for (const { type, call_id, output } of items) {
      if (type === 'function_call_output') this.#waiting.get(call_id)?.(JSON.parse(output));
    }
    await settled();
    return this.#ended ? { ended: this.#ended } : { calls: this.#unsent.splice(0) };
  }
}
