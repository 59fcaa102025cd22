import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { printableJson } from '../../../src/cli/terminal/printable.ts';
import { formatOf } from '../../../src/files/formats.ts';
import { checkImage } from '../../../src/files/images.ts';
import { FileProblem } from '../../../src/files/problem.ts';
import { decodeText } from '../../../src/files/text.ts';
import { judge } from '../../../src/infra/egress/judge.ts';
import { limitsSchema } from '../../../src/infra/limits.ts';
import { ThinkTags } from '../../../src/models/think-tags.ts';
import { redirectUrisSchema } from '../../../src/platform/apps/urls.ts';
import { auditCsv } from '../../../src/platform/console/csv.ts';
import { readEmbedToken, signEmbedToken } from '../../../src/platform/identity/embed-token.ts';
import { Keyring } from '../../../src/platform/identity/keyring.ts';
import { withQuery } from '../../../src/platform/oauth/parameters.ts';
import { checkSchedule, nextRun } from '../../../src/platform/tasks/schedule.ts';
import { originSchema } from '../../../src/server/config/origins.ts';
import { parseBody } from '../../../src/server/http/body.ts';
import * as agUi from '../../../src/server/http/chat/ag-ui/request.ts';
import * as aiSdk from '../../../src/server/http/chat/ai-sdk/request.ts';
import * as sveda from '../../../src/server/http/chat/sveda/request.ts';
import { Failure } from '../../../src/tools/mcp/failure.ts';
import { readQuestion } from '../../../src/tools/mcp/question.ts';
import { ReplyReader } from '../../../src/tools/mcp/reply.ts';
import { Secrets } from '../../../src/tools/mcp/secrets.ts';
import { TurnpikeError } from '../../../src/util/errors.ts';
import { parseOrRefuse } from '../../../src/util/validation.ts';
import { sample } from '../../files/support.ts';

const forAll = (arbitraries, holds) =>
  fc.assert(
    fc.asyncProperty(fc.tuple(...arbitraries), async (values) => void (await holds(...values))),
    { seed: 1, numRuns: 300 },
  );

/** The result, or `undefined` after a refusal of this kind. Any other error fails the test. */
async function unlessRefused(kind, read) {
  try {
    return await read();
  } catch (error) {
    expect(error).toBeInstanceOf(kind);
  }
}

const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
const anyText = fc.string({ unit: 'binary' });
const cuts = fc.array(fc.nat(), { maxLength: 8 });
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });

function split(whole, places) {
  const ends = [...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return ends.map((end, index) => whole.slice(ends[index - 1] ?? 0, end));
}

function edited(original, changes, within = original.length) {
  const bytes = Buffer.from(original);
  for (const [place, byte] of changes) bytes[place % within] = byte;
  return bytes;
}

/** A valid value with a few of its parts replaced, so that a parser gets past its first check. */
function mutationsOf(valid) {
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom(undefined, null, '', [], {}, [null], [{}]));
  return fc.array(fc.tuple(fc.nat(), odd), { maxLength: 3 }).map((changes) => {
    const value = structuredClone(valid);
    const placesIn = (parent) =>
      Object(parent) === parent ? Object.keys(parent).flatMap((key) => [[parent, key], ...placesIn(parent[key])]) : [];
    const places = placesIn(value);
    for (const [index, replacement] of changes) {
      const [parent, key] = places[index % places.length];
      parent[key] = replacement;
    }
    return JSON.parse(JSON.stringify(value));
  });
}

describe('a request', () => {
  it('is measured by its structure, whatever its strings hold', () =>
    forAll([textOf('[', '{', ']', '"', '\\', ',', 'é'), fc.integer({ min: 62, max: 66 })], (text, depth) => {
      const json = `${`[${JSON.stringify(text)},`.repeat(depth)}0${']'.repeat(depth)}`;
      if (depth > 64) expect(() => parseBody(Buffer.from(json))).toThrow('nests');
      else expect(parseBody(Buffer.from(json))).toEqual(JSON.parse(json));
    }));

  const limits = limitsSchema.parse({});
  const file = { type: 'file', name: 'a.txt', mediaType: 'text/plain', url: 'data:,a' };
  const user = { id: 'u', role: 'user', parts: [{ type: 'text', text: 'Hi' }, file] };
  const tool = { name: 'open', description: 'Opens.', parameters: { type: 'object' } };
  const result = { toolCallId: 'c', state: 'output-available', output: {}, approval: { id: 'c', approved: true } };
  const answer = {
    id: 'a',
    role: 'assistant',
    parts: [
      { type: 'tool-result', ...result },
      { type: 'dynamic-tool', ...result },
    ],
  };
  const chats = { messages: [user, answer], clientTools: [tool], timezone: 'UTC', locale: 'de', context: {} };
  const content = [
    { type: 'text', text: 'Hi' },
    { type: 'image', source: { type: 'data', value: 'AA', mimeType: 'image/png' } },
  ];
  const run = {
    threadId: 't',
    runId: 'r',
    tools: [tool],
    context: [{ description: 'page', value: '1' }],
    forwardedProps: {},
    messages: [
      { id: 't', role: 'tool', toolCallId: 'c', content: '{}' },
      { id: 'u', role: 'user', content },
    ],
  };
  const resume = [{ interruptId: 'c', status: 'resolved', payload: { approved: true } }];
  it.each([
    [
      'Sveda',
      sveda.turnBodySchema,
      sveda,
      [
        { ...chats, messages: [answer, user] },
        { ...chats, toolDecisions: [{ toolCallId: 'c', decision: 'deny' }] },
      ],
    ],
    [
      'AI SDK',
      aiSdk.bodySchema,
      aiSdk,
      [
        { id: 'c', ...chats },
        { id: 'c', messages: [answer, user] },
      ],
    ],
    ['AG-UI', agUi.bodySchema, agUi, [run, { ...run, resume }]],
  ])('in the format of %s is read or refused', (_format, schemaOf, { readRequest }, valid) => {
    const schema = schemaOf(limits);
    const read = (body) => readRequest(parseOrRefuse(schema, body));
    for (const body of valid) expect(read(body).chatId).toBeTypeOf('string');
    return forAll([fc.oneof(...valid.map(mutationsOf))], (body) => unlessRefused(TurnpikeError, () => read(body)));
  });
});

describe('a credential', () => {
  const keyring = new Keyring('a-secret');

  it('is no embed token once a byte has changed', () => {
    const token = signEmbedToken(keyring, { tenant_id: 'north', visitor_id: 'ada' });
    return forAll([edits], (changes) => {
      const given = edited(token, changes).toString('latin1');
      expect(readEmbedToken(keyring, given) !== undefined).toBe(given === token);
    });
  });

  it('opens to what was sealed, or to nothing', () =>
    forAll([anyText, edits, fc.nat(80)], (text, changes, length) => {
      const sealed = keyring.seal(text, 'row');
      expect(keyring.open(sealed, 'row')).toBe(text);
      for (const given of [edited(sealed, changes).toString(), sealed.slice(0, length)]) {
        expect([text, undefined]).toContain(keyring.open(given, 'row'));
      }
    }));
});

describe('an address', () => {
  const hosts = textOf(
    'localhost',
    '127.0.0.1',
    'shops.example',
    'evil',
    '.',
    '@',
    ':',
    '\\',
    '/',
    '#',
    '?',
    '%2e',
    '*',
  );

  it('takes a code over plain http only to this machine', () =>
    forAll([hosts, anyText], (rest, code) => {
      const [uri] = redirectUrisSchema.safeParse([`http://localhost${rest}`]).data ?? [];
      if (!uri) return;
      const { hostname, searchParams, hash } = new URL(withQuery(uri, { code }));
      expect([hostname.split('.').at(-1), searchParams.get('code'), hash]).toEqual(['localhost', code, '']);
    }));

  it('matches a wildcard origin only as a subdomain', () => {
    const pattern = originSchema.parse('https://*.shops.example');
    return forAll([hosts, fc.constantFrom('.shops.example', 'shops.example', '.shops-example')], (start, end) => {
      const origin = `https://${start}${end}`;
      if (pattern.test(origin)) expect(new URL(origin).hostname).toMatch(/\.shops\.example$/);
    });
  });

  it('that is private is no more public inside an IPv6 one', () => {
    const prefixes = fc.constantFrom([10], [127], [192, 168], [172, 16], [169, 254], [100, 64], [0]);
    return forAll([prefixes, fc.uint8Array({ minLength: 3, maxLength: 3 })], (prefix, rest) => {
      const bytes = Buffer.from([...prefix, ...rest].slice(0, 4));
      const groups = `${bytes.toString('hex', 0, 2)}:${bytes.toString('hex', 2)}`;
      for (const address of [
        bytes.join('.'),
        `::ffff:${groups}`,
        `::${groups}`,
        `64:ff9b::${groups}`,
        `2002:${groups}::1`,
      ]) {
        expect(judge({ address, https: true }, 'public', []), address).not.toBe('allowed');
      }
    });
  });
});

describe("a peer's text", () => {
  it('gives the same MCP messages however it is split', () =>
    forAll(
      [fc.array(anyText, { minLength: 1 }), fc.constantFrom('\n', '\r', '\r\n', ''), cuts],
      (texts, end, places) => {
        const messages = texts.map((text) => ({ text }));
        const events = messages.map((message) => `: ping${end}data: ${JSON.stringify(message)}${end}${end}`);
        const read = [];
        const reader = new ReplyReader((message) => read.push(message), { exactNumbers: true });
        for (const chunk of split(Buffer.from(end ? events.join('') : JSON.stringify(messages)), places))
          reader.write(chunk);
        reader.end();
        expect(read).toEqual(messages);
      },
    ));

  it('gives the same reasoning and answer however it is split', () =>
    forAll([textOf('<think>', '</think>', '<', '</th', 'ink>', ' ', 'a'), cuts], (rest, places) => {
      function sort(deltas) {
        const sorted = { text: '', reasoning: '' };
        const tags = new ThinkTags((kind, delta) => {
          sorted[kind] += delta;
        });
        for (const delta of deltas) tags.feed(delta);
        tags.end();
        return sorted;
      }
      for (const text of [rest, `<think>${rest}`]) expect(sort(split(text, places))).toEqual(sort([text]));
    }));

  it('is a question that can be shown, or is refused', () => {
    const properties = {
      day: { type: 'string', format: 'date', minLength: 1, default: '2027-01-01' },
      count: { anyOf: [{ type: 'integer', maximum: 3 }, { type: 'null' }], default: 1 },
      sizes: { type: 'array', items: { oneOf: [{ const: 's', title: 'Small' }] }, default: ['s'] },
    };
    const form = { message: 'Which?', requestedSchema: { properties, required: ['day'] } };
    const link = { mode: 'url', message: 'Pay', url: 'https://pay.example/' };
    return forAll([fc.oneof(mutationsOf(form), mutationsOf(link))], async (sent) => {
      const question = await unlessRefused(Failure, () => readQuestion(sent, new Secrets('https://mcp.example/')));
      if (question) expect(question.fields ?? question.url).toSatisfy((it) => Array.isArray(it) || /^https:/.test(it));
    });
  });

  it('starts no formula and no row in an export, and cannot steer a terminal', () =>
    forAll([textOf('=', '+', '-', '@', ';', '"', ' ', '\t', '\r', '\n', '\x1b', '\u202e', 'a')], async (tool) => {
      const lines = [];
      for await (const line of auditCsv([[{ tool }]])) lines.push(line);
      expect(lines[1].slice(0, -2)).not.toMatch(/[,;][\s"]*[=+\-@]|[\p{Cc}\p{Cf}]/u);
      const shown = printableJson({ tool }).join('');
      expect([JSON.parse(shown), /[\p{Cc}\p{Cf}]/u.test(shown)]).toEqual([{ tool }, false]);
    }));
});

describe('a file', () => {
  it('is decoded to the start of its text', () =>
    forAll([fc.string({ unit: 'grapheme' }), fc.constantFrom('utf8', 'utf16le'), fc.nat(20)], (text, charset, max) => {
      const read = decodeText(Buffer.from(`\uFEFF${text}`, charset), max);
      expect([text.startsWith(read), read === text || read.length > max]).toEqual([true, true]);
    }));

  it.each(['red.png', 'red.jpg', 'red.gif', 'red.webp', 'legacy.doc'])(
    'like %s, but damaged, is read or refused',
    (name) => {
      const whole = sample(name);
      return forAll([edits, fc.nat(whole.length)], (changes, length) => {
        const bytes = edited(whole, changes, 40).subarray(0, length);
        return unlessRefused(FileProblem, () =>
          formatOf(bytes) === 'image' ? checkImage(bytes, 1e6) : decodeText(bytes),
        );
      });
    },
  );
});

it('a schedule that is accepted has a next run in every time zone', () => {
  const field = fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom('*', '1', '2', '31', '5/7', '1-3', '2,4') },
    fc.constantFrom(
      '?',
      'L',
      'LW',
      '15W',
      '5L',
      '1#5',
      'feb',
      'sun',
      '+1',
      '0',
      '*/0',
      '3-1',
      '',
      '2030',
      '1e1',
      '@daily',
    ),
  );
  const zones = fc.constantFrom('UTC', 'Australia/Lord_Howe', 'America/Santiago');
  return forAll(
    [fc.constantFrom('0', '30', '?', '*/20'), fc.array(field, { minLength: 4, maxLength: 6 }), zones],
    async (first, rest, timezone) => {
      const cron = [first, ...rest].join(' ');
      if (!(await unlessRefused(TurnpikeError, () => checkSchedule({ cron, timezone }, 300_000)))) return;
      const now = Date.now();
      expect(nextRun({ cron, timezone }, now), cron).toBeGreaterThan(now);
    },
  );
});
