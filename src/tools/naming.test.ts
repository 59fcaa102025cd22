import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { assignNames, slugify } from './naming.ts';

const host = { limits: { nameChars: 64 } };
const server = { prefix: 'stock_eu', limits: { nameChars: 64 } };
const app = { thirdParty: true, prefix: 'stock_eu', limits: { nameChars: 30 } };

function namesOf(originals, rules) {
  const tools = originals.map((originalName) => ({ originalName }));
  return new Map(assignNames(tools, rules).map(({ originalName, name }) => [originalName, name]));
}

describe('tool names', () => {
  it.each([
    ['get-Order_2', host, 'get-Order_2'],
    ['3d.view', host, '_3d_view'],
    ['a'.repeat(64), host, 'a'.repeat(64)],
    ['a'.repeat(65), host, 'a'.repeat(64)],
    ['orders.search/v2', server, 'stock_eu__orders_search_v2'],
    ['a'.repeat(60), server, `stock_eu__${'a'.repeat(54)}`],
    ['3d-view📦', app, 'stock_eu__3d_view_'],
    ['a'.repeat(31), app, `stock_eu__${'a'.repeat(30)}`],
  ])('turns %s into a name that providers accept', (original, rules, name) => {
    expect(namesOf([original], rules).get(original)).toBe(name);
  });

  it('leaves a contested name to the tool that needed no rewrite', () => {
    const names = namesOf(['a.b', 'a_b'], host);
    expect(names.get('a_b')).toBe('a_b');
    expect(names.get('a.b')).toMatch(/^a_b_[0-9a-f]{6}$/);
  });

  it('gives way when a tool is called by the very name that a suffix would make', () => {
    const suffixed = namesOf(['a.b', 'a_b'], host).get('a.b');
    const names = namesOf(['a.b', 'a_b', suffixed], host);
    expect(names.get(suffixed)).toBe(suffixed);
    expect(new Set(names.values()).size).toBe(3);
  });

  it('are valid, distinct and the same in any order', () => {
    const unit = fc.constantFrom('a', '1', '_', '-', '.', '倉', 'x'.repeat(28));
    const originals = fc.uniqueArray(fc.string({ unit, minLength: 1, maxLength: 4 }), { maxLength: 40, size: 'max' });
    const holds = fc.property(originals, fc.constantFrom(host, server, app), (given, rules) => {
      const names = namesOf(given, rules);
      expect(new Set(names.values()).size).toBe(given.length);
      expect([...namesOf(given.toReversed(), rules)]).toEqual([...names]);
      const valid = rules === app ? /^stock_eu__\w{1,30}$/ : /^[A-Za-z_][\w-]{0,63}$/;
      for (const name of names.values()) expect(name).toMatch(valid);
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe('slugs', () => {
  it.each([
    ['Stock (EU)', 'stock_eu'],
    ['Crème  Brûlée', 'creme_brulee'],
    ['3PL', 'app_3pl'],
    ['__a__b__', 'a_b'],
    [`${'a'.repeat(23)} b`, 'a'.repeat(23)],
  ])('turns %s into %s', (name, slug) => expect(slugify(name)).toBe(slug));

  it('tells names in other scripts apart', () => expect(slugify('倉庫')).not.toBe(slugify('Склад')));

  it('are valid for any name', () => {
    const holds = fc.property(fc.oneof(fc.string({ size: 'medium' }), fc.string({ unit: 'binary' })), (name) => {
      expect(slugify(name)).toMatch(/^(?=.{1,24}$)[a-z][a-z0-9]*(_[a-z0-9]+)*$/);
    });
    fc.assert(holds, { seed: 1 });
  });
});
