// What parsers can tell of the manual's samples. test/package/manual.check.ts compiles and runs them.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { readSettingsFile, resolveSettings, unknownVariables } from '../../src/server/config/load.ts';
import { at, found, read, SAMPLES, samplesIn } from '../support/manual.ts';
import { temporaryFolder } from '../support/turnpike.ts';

const sourceIn = (folder) =>
  readdirSync(at(folder), { recursive: true })
    .flatMap((name) => (/(?<!\.test)\.(tsx?|css)$/.test(name) ? read(join(folder, name)) : []))
    .join();

it('has no sample of a kind that nothing checks', () => {
  const checked = ['yaml', 'json', 'sh', 'js', 'ts', 'html', 'css', 'promql'];
  const others = SAMPLES.filter(({ language }) => ![...checked, 'text', 'mermaid'].includes(language));
  // The interop tests make this request through the same method.
  expect(others.map(({ page }) => page)).toEqual(['docs/from-sveda.md']);
});

it.each(samplesIn('yaml').filter(({ code }) => !parse(code).scrape_configs && !parse(code).messages))(
  'takes the settings in $place',
  ({ code }) => {
    const file = join(temporaryFolder(), 'turnpike.yaml');
    writeFileSync(file, code);
    const settings = { models: ['openai/any'], ...readSettingsFile({ DOCS_TOKEN: 'secret' }, file) };
    expect(() => resolveSettings({}, {}, settings)).not.toThrow();
  },
);

it('reads every variable that a command sets, and takes its value', () => {
  const wrong = samplesIn('sh').flatMap(({ code }) => {
    const set = [...code.matchAll(/\b(TURNPIKE_\w+)=(\S+)/g)].map(([, name, value]) => [name, value]);
    const literal = Object.fromEntries(set.filter(([, value]) => !/[$…]/.test(value)));
    resolveSettings({}, { TURNPIKE_MODELS: 'openai/any', ...literal });
    return unknownVariables(Object.fromEntries(set));
  });
  expect(wrong).toEqual([]);
});

it('has every npm script that is named', () => {
  const named = samplesIn('sh').flatMap(({ code }) => found(code, /npm run ([\w:]+)/g));
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(named));
});

it("has every one of the elements' attributes and style variables that is named", () => {
  for (const { code } of samplesIn('html')) {
    for (const [, element, attributes] of code.matchAll(/<turnpike-(\w+)([^>]*)/g)) {
      const known = found(/ATTRIBUTES = \[.*?\]/s.exec(sourceIn(`web/${element}`))[0], /'(\w+)'/g);
      expect([...known, 'style']).toEqual(expect.arrayContaining(found(attributes, /(\w+)="/g)));
    }
  }
  const named = samplesIn('css').flatMap(({ code }) => found(code, /(--[\w-]+):/g));
  expect(found(sourceIn('web/ui') + sourceIn('web/chat'), /var\(\s*(--[\w-]+)/g)).toEqual(
    expect.arrayContaining(named),
  );
});
