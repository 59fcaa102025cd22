import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { startDesk } from './support.ts';

it('keeps one rating for each answer, which its visitor sees again and can take back', async () => {
  const { ada, read } = await startDesk();
  await ada.say('Hi');
  expect((await ada.rate('up')).status).toBe(204);
  await ada.rate('down', { comment: ' Too short.\0 ' });
  expect((await ada.history()).messages.map(({ feedback }) => feedback)).toEqual([
    undefined,
    { rating: 'down', comment: 'Too short.\0' },
  ]);
  expect(await read()).toMatchObject({ rated_up: 0, rated_down: 1, feedback: [{ rating: 'down', answer: 'Hello.' }] });

  await ada.rate(null, { comment: 'Ignored' });
  expect(await read()).toMatchObject({ rated_down: 0, feedback: [] });
});

it('keeps a rated answer that a retry has replaced, until the chat is deleted', async () => {
  const { ada, north, read } = await startDesk({ respond: (_, index) => `Answer ${index}` });
  const ask = () => ada.turn({ messages: [{ id: 'question', role: 'user', content: 'Hi' }] });
  await ask();
  await ada.rate('down');
  await ask();
  expect(await read()).toMatchObject({
    feedback: [{ answer: 'Answer 0' }],
    timeline: [{ text: 'Hi' }, { text: 'Answer 1' }],
  });

  await ada.request('DELETE', '/sveda/chat-histories/chat');
  await ask();
  expect((await north.chats({ rating: 'down' })).data).toEqual([]);
});

it.each([
  [{ rating: 'meh' }, 422, 'must be up, down, or null'],
  [{ rating: undefined }, 422, 'must be up, down, or null'],
  [{ comment: 'x'.repeat(2001) }, 422, 'comment'],
  [{ messageId: 'question' }, 404, 'no answer with that messageId'],
  [{ chatId: 'another', messageId: 'any' }, 404, 'no such chat'],
])('refuses bad feedback, and says why (%#)', async (change, status, message) => {
  const { ada } = await startDesk();
  await ada.turn({ messages: [{ id: 'question', role: 'user', content: 'Hi' }] });
  expect(await ada.rate('down', change)).toMatchObject({ status, body: { message: expect.stringContaining(message) } });
});

it('tells the host of each change, once and signed', async () => {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push([await text(request), request.headers]);
    response.end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { ada, client } = await startDesk({ hostWebhookUrl: `http://127.0.0.1:${server.address().port}` });
  await ada.say('Hi');
  await Promise.all([1, 2].map(() => ada.rate('down', { comment: 'Wrong' })));
  await expect.poll(() => received.length).toBe(1);
  await ada.rate(null);
  await expect.poll(() => received.length).toBe(2);

  const message_id = (await ada.history()).messages[1].id;
  const about = { tenant_id: 'north', visitor_id: 'ada', chat_id: 'chat', message_id };
  expect(received.map(([body, headers]) => client.verify(body, headers))).toMatchObject([
    { type: 'feedback.changed', data: { ...about, rating: 'down', comment: 'Wrong' } },
    { type: 'feedback.changed', data: { ...about, rating: null, comment: null } },
  ]);
});

it.each([
  [{ chatId: 'chat', messageId: 'answer' }, 'chat', 'answer'],
  [{ chatId: 7, messageId: '' }, null, null],
])('keeps what a content report with %j points at', async (report, chat_id, message_id) => {
  const { ada, north } = await startDesk();
  await ada.request('POST', '/sveda/content-reports', { reason: 'rude', ...report });
  expect((await north.contentReports()).data).toMatchObject([{ reason: 'rude', chat_id, message_id }]);
});
