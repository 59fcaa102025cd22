import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { limitsSchema } from '../../src/infra/limits.ts';
import { settingsSchema } from '../../src/server/config/settings.ts';
import { ERROR_STATUS } from '../../src/util/errors.ts';
import { at, cellsOf, found, PAGES, read } from '../support/manual.ts';

const rowsOf = (text) => cellsOf(text).map((cells) => cells.map((cell) => cell.replaceAll('`', '')));

const UNITS = { KB: 1024, MB: 1024 ** 2, s: 1000, min: 60_000, h: 3_600_000 };

function amountOf(text) {
  const [number, unit] = text.replaceAll(',', '').split(' ');
  return text === 'none' ? null : Number(number) * (unit ? UNITS[unit] : 1);
}

// The events are checked against their types, in test/package/manual/compile.ts.
describe('the reference', () => {
  const [settings, limits] = read('docs/configuration.md').split('\n## Limits\n');

  it('has every setting, with its variable', () => {
    const source = read('src/server/config/load.ts');
    const variableOf = (name) => new RegExp(`'(TURNPIKE_\\w+)', '${name}'`).exec(source)?.[1] ?? '';
    const documented = rowsOf(settings).map(([name, second]) => [name, /^TURNPIKE_\w+$/.test(second) ? second : '']);
    expect(Object.fromEntries(documented)).toEqual(
      Object.fromEntries(Object.keys(settingsSchema.shape).map((name) => [name, variableOf(name)])),
    );
  });

  it('has every limit, with its default', () => {
    const documented = {};
    const note = ([group, name], text) => {
      documented[group] = name ? { ...documented[group], [name]: amountOf(text) } : amountOf(text);
    };
    for (const [path, first, second] of rowsOf(limits)) {
      note(path.replace('*', 'host').split('.'), first);
      if (path.startsWith('*')) note(path.replace('*', 'apps').split('.'), second);
    }
    expect(documented).toEqual(limitsSchema.parse({}));
  });

  it('has every error code, with its status', () => {
    const rows = rowsOf(read('docs/errors.md')).filter(([, status]) => /^\d+$/.test(status));
    expect(Object.fromEntries(rows.map(([code, status]) => [code, Number(status)]))).toEqual(ERROR_STATUS);
  });
});

describe('the manual', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w\- ]/g, '')
      .replaceAll(' ', '-');

  it.each(['README.md', 'SECURITY.md', 'CHANGELOG.md', 'interop/README.md', 'chaos/README.md', ...PAGES])(
    'has no broken link in %s',
    (page) => {
      const prose = read(page).replace(/```.*?```/gs, '');
      const broken = found(prose, /(?:\]\(|<img src=")(?!https?:)([^)"]+)/g).filter((link) => {
        const [path, anchor] = link.split('#');
        const target = path ? join(dirname(page), path) : page;
        if (!existsSync(at(target))) return true;
        return anchor && !found(read(target), /^#+ (.*)/gm).some((heading) => anchorOf(heading) === anchor);
      });
      expect(broken).toEqual([]);
    },
  );

  it('is listed whole in the README', () => {
    expect(PAGES.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
  });
});
