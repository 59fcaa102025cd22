import { expect, it } from 'vitest';
import { startModel } from '../../test/support/model.ts';
import { nodesOf } from '../../test/support/models/rules.ts';
import { connect, textOf, tool } from '../../test/support/models/step.ts';

it.each(['google', 'compatible'])('gives Gemini only schemas that it takes, on the %s wire', async (wire) => {
  const properties = {
    note: { type: ['null', 'string'], description: 'For the packer' },
    tags: { type: ['array', 'null'], items: { type: 'string' }, description: 'Labels' },
    id: { anyOf: [{ type: 'string' }, { type: 'integer' }], description: 'Number or handle' },
    value: { description: 'Anything' },
    data: { type: 'string', properties: { a: { type: 'string' } }, required: ['a'] },
  };
  const { setting, requests } = await startModel(() => 'ok', { wire, name: 'gemini-3.8-flash' });
  await (await connect(setting)).step({ tools: [tool('pack', { type: 'object', properties })] });
  const sent = requests[0].schemas.pack;
  for (const node of nodesOf(sent)) {
    if (node.anyOf) expect(Object.keys(node)).toEqual(['anyOf']);
    else expect(node.type).toBeTypeOf('string');
  }
  expect(sent.properties.data).toEqual({ type: 'string' });
  expect(JSON.stringify(sent)).toMatch(/For the packer.*Labels.*Number or handle.*Anything/);
});

it('leaves out a tool that Vertex AI refuses by name', async () => {
  const message = 'Unable to submit request because `bad` functionDeclaration `parameters.a` schema is not valid.';
  const respond = ({ tools }) => (tools.includes('bad') ? { status: 400, body: { error: { message } } } : tools.join());
  const { step } = await connect((await startModel(respond, { wire: 'google' })).setting);
  expect(textOf(await step({ tools: [tool('good'), tool('bad')] }))).toBe('good');
});
