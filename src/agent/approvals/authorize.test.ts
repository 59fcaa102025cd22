import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { APP_TRAITS } from '../../platform/apps/traits.ts';
import { capabilitiesOf } from '../../tools/capabilities.ts';
import { FUNCTION_TRAITS } from '../../tools/functions/source.ts';
import { CONFIGURED_SERVER_TRAITS, HOST_TRAITS } from '../../tools/mcp/sources.ts';
import { PAGE_TRAITS } from '../../tools/page/source.ts';
import { authorize } from './authorize.ts';

const toolOf = (mode, more = {}) => ({ name: 'act', originalName: 'act', domain: 'other', mode, ...more });
const CHANNELS = ['chat', 'scheduled', 'workflow'];
const usual = { capabilities: { restricted: false }, rules: [] };

const TRAITS = [HOST_TRAITS, CONFIGURED_SERVER_TRAITS, APP_TRAITS, PAGE_TRAITS, FUNCTION_TRAITS];
const sourceOf = (kind) => ({ id: kind, ruleName: kind, traits: TRAITS.find((traits) => traits.kind === kind) });

describe('authorization', () => {
  it.each([
    ['host', 'read', undefined, 'run run run'],
    ['host', 'write', undefined, 'ask refuse refuse'],
    ['host', 'write', 'valid', 'run run refuse'],
    ['host', 'delete', 'stale', 'ask refuse refuse'],
    ['server', 'read', undefined, 'run run run'],
    ['server', 'write', 'valid', 'run run refuse'],
    ['app', 'read', undefined, 'ask run refuse'],
    ['app', 'read', 'valid', 'run run refuse'],
    ['app', 'write', undefined, 'ask refuse refuse'],
    ['app', 'write', 'valid', 'run run refuse'],
    ['page', 'read', undefined, 'run refuse refuse'],
    ['page', 'write', undefined, 'run refuse refuse'],
    ['builtin', 'read', undefined, 'run run run'],
    ['builtin', 'write', undefined, 'ask refuse refuse'],
  ])('of a %s tool that may %s, with grant %s, is: %s', (kind, mode, alwaysGrant, expected) => {
    const kinds = CHANNELS.map(
      (channel) => authorize(toolOf(mode), sourceOf(kind), { ...usual, channel, alwaysGrant }).kind,
    );
    expect(kinds.join(' ')).toBe(expected);
  });

  const grant = fc.constantFrom(undefined, 'valid', 'stale');
  const situation = fc.record({
    kind: fc.constantFrom('host', 'server', 'app', 'page', 'builtin'),
    mode: fc.constantFrom('read', 'write', 'delete'),
    channel: fc.constantFrom(...CHANNELS),
    alwaysGrant: grant,
    chatGrant: grant,
    namedByTask: fc.boolean(),
    rules: fc.subarray(['run', 'ask']).map((actions) => actions.map((action) => ({ source: '*', tool: '*', action }))),
  });

  it.each([
    ['a tool that demands confirmation', { alwaysAsks: true }, {}],
    ['a tool with an unknown outcome', {}, { hadUnknownOutcome: true }],
    ['a tool outside the policy', {}, { capabilities: capabilitiesOf({}, undefined) }],
    ['a tool of a suspended tenant', {}, { blockReason: 'tenant_suspended' }],
  ])('never runs %s, whatever has been granted', (_name, traits, facts) => {
    const property = fc.property(situation, ({ kind, mode, ...rest }) => {
      expect(authorize(toolOf(mode, traits), sourceOf(kind), { ...usual, ...rest, ...facts }).kind).not.toBe('run');
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
