import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { startModel } from '../test/support/model.ts';
import { startTurnpike } from '../test/support/turnpike.ts';
import { judge, listScenarios } from './support/conformance.ts';

const [JUNE, NOVEMBER, MODERN] = ['2025-06-18', '2025-11-25', '2026-07-28'];

/** What a visitor does in each scenario. `call` has the model call a tool, and returns what the call came to. */
const SCENARIOS = {
  initialize: { revisions: [JUNE, NOVEMBER], play: ({ offered }) => offered() },
  tools_call: {
    revisions: [JUNE, NOVEMBER, MODERN],
    play: async ({ call }) => expect(await call('add_numbers', { a: 2, b: 3 })).toContain('5'),
  },
  'sse-retry': {
    revisions: [NOVEMBER],
    play: async ({ call }) => expect(await call('test_reconnection')).toContain('completed'),
  },
  'request-metadata': { revisions: [MODERN], play: ({ offered }) => offered() },
  'elicitation-sep1034-client-defaults': {
    revisions: [NOVEMBER],
    play: ({ call }) => call('test_client_elicitation_defaults', {}, () => ({})),
  },
  'sep-2322-client-request-state': {
    revisions: [MODERN],
    async play({ call }) {
      const confirm = () => ({ confirmed: true });
      const callAnotherFirst = () => call('test_mrtr_unrelated').then(confirm);
      expect(await call('test_mrtr_echo_state', {}, callAnotherFirst)).toBe('echo-state-ok');
      expect(await call('test_mrtr_no_state', {}, confirm)).toBe('no-state-ok');
      expect(await call('test_mrtr_no_result_type')).toBe('no-result-type-test-ok');
    },
  },
  'http-standard-headers': {
    revisions: [MODERN],
    async play({ call }) {
      await call('test_headers');
      await call('my-hyphenated-tool');
    },
  },
  'http-custom-headers': {
    revisions: [MODERN],
    async play({ call, toolCalls }) {
      for (const { name, arguments: input } of toolCalls) expect(await call(name, input)).toContain('completed');
    },
  },
  'http-invalid-tool-headers': {
    revisions: [MODERN],
    async play({ call, offered }) {
      expect(await offered()).toEqual(['valid_tool']);
      await call('valid_tool', { region: 'north' });
    },
  },
  'json-schema-ref-no-deref': { revisions: [MODERN], play: ({ offered }) => offered() },
  'json-schema-2020-12-preservation': {
    revisions: [NOVEMBER, MODERN],
    async play({ call, offered, model }) {
      await offered();
      await call('json_schema_echo', { schema: model.requests[0].schemas.json_schema_2020_12_tool });
    },
  },
};

/** The model is given a schema that every provider takes, so it cannot echo the original. */
const SCHEMA_ADAPTED = ['json-schema-2020-12-client-$schema-preserved', 'json-schema-2020-12-client-$defs-preserved'];

/** Checks that a rule of ours fails. One that starts to pass fails the test too. */
const FAILED_ON_PURPOSE = {
  [`json-schema-2020-12-preservation in ${NOVEMBER}`]: SCHEMA_ADAPTED,
  [`json-schema-2020-12-preservation in ${MODERN}`]: [
    ...SCHEMA_ADAPTED,
    'sep-2106-client-composition-keywords-preserved',
    'sep-2106-client-conditional-keywords-preserved',
    'sep-2106-client-anchor-keyword-preserved',
  ],
};

/** A whole Turnpike, with the scenario's server attached as the host's. */
async function visit(url) {
  const model = await startModel(({ lastUserText, results }) => {
    const calls = JSON.parse(lastUserText.split('\n')[0]);
    return calls.length > 0 && results.length === 0 ? { calls } : 'Done.';
  });
  const turnpike = await startTurnpike({ models: [model.setting], limits: { host: { listTimeoutMs: 60_000 } } });
  const visitor = await turnpike.visitor({ server: { url } });
  return {
    model,
    close: turnpike.close,
    async offered() {
      expect((await visitor.say('[]')).notices).toEqual([]);
      return model.requests.at(-1).tools;
    },
    /** Approves the call, in a chat of its own. `answer` fills in the form of a server that asks a question. */
    async call(name, input = {}, answer = undefined) {
      const chat = { chatId: randomUUID(), questions: true };
      const [{ toolCallId }] = (await visitor.say(JSON.stringify([{ name, input }]), chat)).cards;
      const stream = await visitor.open({ ...chat, toolDecisions: [{ toolCallId, decision: 'approve' }] });
      if (answer) {
        const { questionId } = await stream.until('question.open');
        const reply = { action: 'accept', content: await answer() };
        await visitor.request('POST', `/sveda/stream/${chat.chatId}/questions/${questionId}`, reply);
      }
      return (await stream.finished()).results[0].output;
    },
  };
}

for (const [scenario, { revisions, play }] of Object.entries(SCENARIOS)) {
  it.for(revisions)(`${scenario} in %s`, async (revision) => {
    const verdict = await judge(scenario, revision, async ({ url, ...context }) => {
      const client = await visit(url);
      await play({ ...client, ...context }).finally(client.close);
    });
    const failed = (FAILED_ON_PURPOSE[`${scenario} in ${revision}`] ?? []).map((id) => ({ id }));
    expect(verdict).toMatchObject({ code: failed.length > 0 ? 1 : 0, failed });
    expect(verdict.passed).toBeGreaterThan(0);
  });
}

it('leaves out no scenario but those for OAuth and for extensions', async () => {
  const ours = Object.entries(SCENARIOS).map(([scenario, { revisions }]) => `${scenario} [${revisions}]`);
  const theirs = (await listScenarios()).filter((scenario) => !/^auth\/|\[extension]$/.test(scenario));
  expect(ours.sort()).toEqual(theirs.sort());
});
