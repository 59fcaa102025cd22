import { expect, it } from 'vitest';
import { startModel } from '../../../test/support/model.ts';
import { answered, callsOf, connect, events, textOf, tool, user } from '../../../test/support/models/step.ts';

const call = (id, order) => ({ type: 'function_call', call_id: id, name: 'refund', arguments: `{"order":${order}}` });
const message = { type: 'message', id: 'msg_1' };

it("reads llama.cpp's events, which have no indexes and no ids for calls, and gives messages their type", async () => {
  const answer = events(
    { type: 'response.created', response: { id: 'resp_1' } },
    { type: 'response.output_item.added', item: message },
    ...['Both', ' now', '.'].map((delta) => ({ type: 'response.output_text.delta', item_id: 'msg_1', delta })),
    ...['fc_1', 'fc_2'].flatMap((id) => [
      { type: 'response.output_item.added', item: { ...call(id, 0), arguments: '' } },
      { type: 'response.function_call_arguments.delta', item_id: id, delta: '{' },
    ]),
    ...[message, call('fc_1', 7), call('fc_2', 8)].map((item) => ({
      type: 'response.output_item.done',
      item: { ...item, status: 'completed' },
    })),
    { type: 'response.completed', response: { usage: { input_tokens: 9, output_tokens: 4 } } },
  );
  const model = await startModel(() => answer, { wire: 'openai' });
  const { step } = await connect(model.setting);
  const tools = [tool('refund')];

  const reply = await step({ tools });
  expect(textOf(reply)).toBe('Both now.');
  expect(callsOf(reply)).toMatchObject([{ input: { order: 7 } }, { input: { order: 8 } }]);

  await step({ tools, messages: [user('hi'), answered(reply)] });
  expect(model.requests[1].body.input.filter(({ role }) => role === 'assistant')).toMatchObject([{ type: 'message' }]);
});
