// The program that runs in the sandbox. A script can change any of it, so the host checks all that it is sent.
//
// It works in rounds: once the script can go no further, all that it has asked for goes to the host together. With a
// fixed clock and seeded random numbers, the same replies then always lead to the same requests, so it can be replayed.
import { z } from 'zod';
import type { Json } from '../../util/json.ts';

export const CHUNK_CHARS = 128 * 1024;

/** Arguments are JSON text, fixed at the moment of the request. */
export const requestsSchema = z.array(
  z.object({
    id: z.int(),
    kind: z.enum(['call', 'load', 'loadRows', 'loadText', 'table', 'chart', 'file']),
    name: z.string().default(''),
    args: z.string(),
  }),
);

export type ScriptRequest = z.output<typeof requestsSchema>[number];

export type Reply = { json: string } | { text: string } | { error: string; status?: string };
export type ScriptReply = Reply & { id: number };

export const endingSchema = z.object({
  logs: z.string(),
  /** JSON. */
  value: z.string().optional(),
  error: z.object({ message: z.string(), line: z.int().optional() }).optional(),
});

export type ScriptEnding = z.output<typeof endingSchema>;

interface Setting {
  now: number;
  seed: number;
  maxRequests: number;
  maxLogChars: number;
}

const RUNTIME = String.raw`
const queue = [], pending = new Map();
let requests = 0, logs = '', ending, seed = setting.seed;
const json = (value) => JSON.stringify(value, (_, item) =>
  item instanceof Map ? Object.fromEntries(item) : item instanceof Set ? [...item] : typeof item === 'bigint' ? String(item) : item);
const lineOf = (error) => Number(/:(\d+):\d+/.exec(error?.stack ?? '')?.[1]) - Number(/:(\d+):\d+/.exec(top.stack)[1]) + 1;
const fail = (error) => { ending = { error }; };

function request(kind, name, args) {
  if (++requests > setting.maxRequests) {
    const error = new RangeError('A script can make ' + setting.maxRequests + ' calls at most. Work on fewer items.');
    fail(error);
    throw error;
  }
  queue.push({ id: requests, kind, name: String(name ?? ''), args: (kind === 'call' ? json(args) : JSON.stringify(args)) ?? 'null' });
  const error = new Error();
  error.stack = error.stack.split('\n').slice(2).join('\n');
  return new Promise((resolve, reject) => pending.set(requests, { resolve, reject, error }));
}

const log = (...values) => {
  if (logs.length < setting.maxLogChars) logs += values.map((value) => typeof value === 'string' || value instanceof Error ? value : json(value)).join(' ') + '\n';
};
class FixedDate extends Date {
  constructor(...parts) { super(...(parts.length > 0 ? parts : [setting.now])); }
  static now() { return setting.now; }
}
const seededMath = Object.create(Math, { random: { value: () => (seed = (seed * 48271) % 2147483647) / 2147483647 } });

script(
  new Proxy({}, { get: (_, name) => name === 'then' ? undefined : (args = {}) => request('call', name, args) }),
  (callId) => request('load', callId, null),
  (fileName, sheet) => request('loadRows', fileName, sheet),
  (fileName) => request('loadText', fileName, null),
  {
    table: (rows, options) => void request('table', '', { ...options, rows }).catch(fail),
    chart: (chart) => void request('chart', '', chart).catch(fail),
    file: (name, text) => void request('file', '', { name, text }).catch(fail),
  },
  { log, info: log, warn: log, error: log, debug: log, table: log },
  FixedDate,
  seededMath,
).then((value) => { ending ??= { value: json(value) }; }).catch(fail);

// The library's own copying of a string is several times slower than this loop.
function send(message) {
  const text = JSON.stringify(message);
  for (let from = 0; from < text.length; from += ${CHUNK_CHARS}) {
    const length = Math.min(${CHUNK_CHARS}, text.length - from), chunk = new Uint16Array(length);
    for (let at = 0; at < length; at++) chunk[at] = text.charCodeAt(from + at);
    bridge.write(chunk);
  }
}

function exchange() {
  send(queue.splice(0));
  if (!bridge.exchange()) return false;
  const chunks = [];
  for (let chunk; chunk = bridge.read(); ) chunks.push(chunk);
  const text = chunks.splice(0).join('');
  let from = text.indexOf('\n') + 1;
  for (const { id, kind, status, chars } of JSON.parse(text.slice(0, from))) {
    const { resolve, reject, error } = pending.get(id), body = text.slice(from, from += chars);
    pending.delete(id);
    if (kind === 'error') reject(Object.assign(error, { message: body, status }));
    else resolve(kind === 'json' ? JSON.parse(body) : body);
  }
  return true;
}

const end = (fields) => send({ logs: logs.slice(0, setting.maxLogChars), ...fields });

for (;;) {
  await host.idle();
  if (ending && ('error' in ending || pending.size === 0)) break;
  if (pending.size === 0) { fail(new Error('The script waits for a promise that nothing will settle.')); break; }
  if (!exchange()) return end({});
}
if (!('error' in ending)) return end(ending);
const { error } = ending, line = lineOf(error);
const message = (error instanceof Error ? String(error) : 'It threw ' + json(error)).slice(0, setting.maxLogChars);
return end({ error: { message, line: line >= 1 && line <= setting.lines ? line : undefined } });
`;

/** The sandbox's own `console` writes to the server's output until its one-byte limit is passed. This line passes it. */
const SILENCE = "console.log('silence');";

/** The script comes first and on the first line, so that an error's line is the script's own. */
export function programFor(code: string, setting: Setting): string {
  const parameters = 'tools, load, loadRows, loadText, show, console, Date, Math';
  const given: Json = { ...setting, lines: code.split('\n').length };
  return `${SILENCE} const top = new Error(), script = async (${parameters}) => {{${code}\n}};\nconst setting = ${JSON.stringify(given)};${RUNTIME}`;
}
