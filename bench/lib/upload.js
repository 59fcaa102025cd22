import { ok } from 'node:assert';

export async function upload({ url }, token, file, name = 'file') {
  const body = new FormData();
  body.append('files[]', new Blob([file]), name);
  const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body };
  const [item] = (await (await fetch(`${url}/sveda/documents/extract?keep=true`, request)).json()).items;
  // A cut to fit the prompt is expected. Any other gap would mean that less than the whole file was read.
  ok(item.ok && !/read|found|kept/.test(item.notice ?? ''), item.error ?? item.notice);
  return item.id;
}
