import { ok } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { OWNER } from '../lib/deployment.js';
import { fetchEvents, fetchJson } from '../lib/http.js';
import { figure, median, table } from '../lib/report.js';
import { startMocks, withStage } from '../lib/stage.js';
import { upload } from '../lib/upload.js';
import { watched } from '../lib/watched.js';
import { questionAbout } from '../mocks/model.js';
import { pdfOf, scanOf } from '../mocks/pdf.js';
import { workbookOf } from '../mocks/workbook.js';
import { start } from '../targets/turnpike.js';

export const title = 'Large files, and the same at a tenth of the size';

const COLUMNS = ['Order', 'Customer', 'Town', 'Item', 'Count', 'Price', 'Tax', 'Status'];
const order = (_, n) => [n, `Customer ${n % 977}`, `Town ${n % 89}`, 'Linen shirt', n % 7, n / 4, 0.2, 'Paid'];
const PAGE = Array(50).fill('One order of linen shirts, in blue and in white, to be sent by the end of the week.');

const FILES = [
  ['A workbook', 'rows', 50_000, (rows) => workbookOf([COLUMNS, ...Array.from({ length: rows }, order)])],
  ['A PDF', 'pages', 200, (pages) => pdfOf(Array(pages).fill(PAGE))],
  ['A scan', 'pages', 20, scanOf],
];

async function measure(turnpike, file) {
  const [token, chatId] = [await turnpike.mint(OWNER, { visitor_id: randomUUID() }), randomUUID()];
  const read = await watched(turnpike, () => upload(turnpike, token, file));
  const parts = [
    { type: 'file', name: 'file', id: read.result },
    { type: 'text', text: questionAbout('get_order', 7) },
  ];
  const body = { chatId, messages: [{ role: 'user', parts }] };
  const turn = await watched(turnpike, () =>
    fetchEvents(`${turnpike.url}/sveda/stream`, { token, body }, (event) => ok(event.type !== 'error', event.message)),
  );
  const deletion = await watched(turnpike, () =>
    fetchJson(`${turnpike.url}/sveda/chat-histories/${chatId}`, { method: 'DELETE', token }),
  );
  return [read.ms, read.stallMs, turn.ms, turn.stallMs, deletion.stallMs];
}

export const run = ({ quick }) =>
  withStage(async (keep) => {
    const turnpike = await keep(start(await startMocks(keep)));
    await measure(turnpike, pdfOf([PAGE]));
    const rows = [];
    for (const [label, unit, large, fileOf] of FILES) {
      for (const size of [large / 10, large]) {
        const file = await fileOf(size);
        const rounds = [];
        while (rounds.length < (quick ? 1 : 5)) rounds.push(await measure(turnpike, file));
        const medians = rounds[0].map((_, column) => median(rounds.map((round) => round[column])));
        rows.push([`${label} of ${figure(size)} ${unit}`, ...[file.length / 2 ** 20, ...medians].map(figure)]);
      }
    }
    const headings = [
      'Ms to read',
      'Longest stall, ms',
      'Ms for its turn',
      'Longest stall, ms',
      'Longest stall to delete, ms',
    ];
    return table(['File', 'MB', ...headings], rows);
  });
