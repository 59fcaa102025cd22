import { expect, it } from 'vitest';
import { sample } from '../../files/support.ts';
import { documentOf, startWithApi } from '../../support/rest-api.ts';

async function download(body, headers) {
  const respond = ({ results }, index) => (index === 0 ? { calls: [{ name: 'download', input: {} }] } : results[0]);
  const { visitor, model } = await startWithApi(documentOf({ '/files/7': { get: { operationId: 'download' } } }), {
    answer: () => ({ body, headers }),
    respond,
  });
  const { results } = await visitor.say('Download it');
  return { body: results[0].output.body, given: model.requests[1] };
}

it('an image that an API returns reaches the model, whatever its type says', async () => {
  const { body, given } = await download(sample('red.png'), { 'content-type': 'application/octet-stream' });
  expect(body).toBe('[Image 1: image/png]');
  expect(given.images).toMatchObject([{ mediaType: 'image/png' }]);
});

it.each([
  ['statement.pdf', 'application/pdf', 'attachment; filename="statement.pdf"'],
  ['statement.xls', 'application/vnd.ms-excel', 'attachment; filename=statement.xls'],
  ['statement.xlsx', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet', undefined],
])('%s from an API is read for the model', async (file, type, disposition) => {
  const headers = { 'content-type': type, ...(disposition && { 'content-disposition': disposition }) };
  const { body, given } = await download(sample(file), headers);
  expect(body).toBe(`[File: ${disposition ? file : '7'}]`);
  expect(given.lastUserText).toMatch(/not from the user.*Paid in/s);
});

it('a sound from an API becomes a note, and text is read in its charset', async () => {
  const sound = await download(Buffer.from([0xff, 0xfb, 0x90, 0]), { 'content-type': 'audio/mpeg' });
  expect(sound.body).toMatch(/^\[File left out: audio\/mpeg/);
  const table = await download(Buffer.from('José,7', 'latin1'), { 'content-type': 'text/csv; charset=iso-8859-1' });
  expect(table.body).toBe('José,7');
});
