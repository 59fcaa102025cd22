import { isObject, type JsonObject } from '../../util/json.ts';

// Other servers for OpenAI's Responses API, such as llama.cpp's, differ from what `@ai-sdk/openai` sends and expects.

const ASSISTANT_ITEM = '"role":"assistant","content":[{"type":"output_text"';

/** OpenAI lets a message in `input` leave out its type. llama.cpp answers "Cannot determine type of 'item'". */
export function withMessageTypes(send: typeof fetch): typeof fetch {
  return (address, init) => {
    const body = String(init?.body).replaceAll(`{${ASSISTANT_ITEM}`, `{"type":"message",${ASSISTANT_ITEM}`);
    return send(address, { ...init, body });
  };
}

/** Gives an event the fields that the package demands and a server left out. Undefined if it lacks none. */
export type EventCompleter = (event: JsonObject) => JsonObject | undefined;

/** For one response. None of the fields that it adds says anything about the answer. */
export function responsesCompleter(): EventCompleter {
  const indexes = new Map<unknown, number>();
  return (event) => {
    const { type, response, item, item_id, output_index } = event;
    if (type === 'response.created' && isObject(response)) {
      return { ...event, response: { created_at: 0, model: '', ...response } };
    }
    const id = isObject(item) ? (item.id ?? item.call_id) : item_id;
    if (id === undefined || output_index !== undefined) return undefined;
    const index = indexes.get(id) ?? indexes.size;
    indexes.set(id, index);
    return { ...event, output_index: index, ...(isObject(item) && { item: { ...item, id } }) };
  };
}
