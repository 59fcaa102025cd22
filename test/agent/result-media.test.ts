import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { describe, expect, it } from 'vitest';
import { sample } from '../files/support.ts';
import { startPlatform } from '../support/apps.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel, WIRES } from '../support/model.ts';
import { startShop } from '../support/shop.ts';
import { startTurnpike } from '../support/turnpike.ts';

const image = { type: 'image', mimeType: 'image/png', data: sample('red.png').toString('base64') };
const embedded = (name, bytes) => ({
  type: 'resource',
  resource: { uri: `file:///${name}`, mimeType: 'application/pdf', blob: bytes.toString('base64') },
});
const returning = (block, readOnlyHint = true) => ({
  name: 'look',
  annotations: { readOnlyHint },
  run: () => ({ content: [block] }),
});
const looksOnce = (_request, index) => (index === 0 ? { calls: [{ name: 'look', input: {} }] } : 'Seen.');

describe("a result's image", () => {
  it.each(WIRES)('reaches the model on the %s wire, in that turn and the next', async (wire) => {
    const [model, server] = await Promise.all([
      startModel(looksOnce, { wire }),
      startMcpServer({ tools: [returning(image)] }),
    ]);
    const visitor = await (await startTurnpike({ models: [model.setting] })).visitor({ server });
    expect([(await visitor.say('Look')).text, (await visitor.say('And?')).text]).toEqual(['Seen.', 'Seen.']);
    expect([model.refusals, model.requests.map(({ images }) => images.length)]).toEqual([[], [0, 1, 1]]);
  });

  it('reaches the model in a traced turn', async () => {
    const tracerProvider = new BasicTracerProvider();
    const { visitor, model } = await startPlatform({
      hostTools: [returning(image)],
      respond: looksOnce,
      tracerProvider,
    });
    await visitor.say('Look');
    expect(model.requests.map(({ images }) => images.length)).toEqual([0, 1]);
  });

  it('is no short receipt, so it holds back its own tool', async () => {
    const respond = (_request, index) => ({ calls: [{ name: 'look', input: { index } }] });
    const { visitor } = await startPlatform({ hostTools: [returning(image, false)], respond });
    const { cards } = await visitor.decide((await visitor.say('Look')).cards[0], 'always_allow');
    expect(cards).toMatchObject([{ reason: 'untrusted_text' }]);
  });
});

describe("a result's document", () => {
  it('is read for the model', async () => {
    const { visitor, model } = await startShop({
      hostTools: [returning(embedded('statement.pdf', sample('statement.pdf')))],
      respond: looksOnce,
    });
    await visitor.say('Look');
    expect(model.requests[1].lastUserText).toMatch(/not from the user.*Name: statement.pdf.*Paid in/s);
  });

  it('that cannot be read loses no result, and both are told why', async () => {
    const { visitor, model } = await startShop({
      hostTools: [returning(embedded('locked.pdf', sample('password.pdf')))],
      respond: looksOnce,
    });
    expect(await visitor.say('Look')).toMatchObject({
      results: [{ status: 'ok' }],
      notices: [{ message: expect.stringMatching(/password/) }],
    });
    expect(model.requests[1].lastUserText).toMatch(/password/);
  });
});
