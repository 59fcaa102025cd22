import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Document } from 'yaml';
import { FileProblem } from '../../files/problem.ts';
import { decodeText } from '../../files/text.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject } from '../../util/json.ts';

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;

const QUOTING_ADVICE = [
  [/[\s[,](\$\{|\*)/, '. Put a value that starts with * or holds a variable in quotes'],
  [/: [^"'{[]*: /, '. Put text that has a colon in quotes'],
] as const;

// Loaded on first use, so that a start without a file does not pay for it.
const loadYaml = (): typeof import('yaml') => createRequire(import.meta.url)('yaml');

const refuserOf = (file: string) => (why: string) => new TurnpikeError('invalid_setting', `${file}: ${why}`);

export function readYamlDocument(file: string): Document {
  const refuse = refuserOf(file);
  const text = readText(file, refuse);
  const document = loadYaml().parseDocument(text, { merge: true, logLevel: 'error' });
  const [error] = document.errors;
  if (error) {
    const line = text.split('\n')[(error.linePos?.[0].line ?? 0) - 1] ?? '';
    if (error.code === 'MULTIPLE_DOCS') throw refuse('"---" starts a second document, and a file can hold only one');
    const advice = QUOTING_ADVICE.find(([pattern]) => pattern.test(line))?.[1] ?? '';
    // The parser's later lines quote the file, which may hold a secret.
    throw refuse(error.message.replace(/:\n.*/s, '') + advice);
  }
  return document;
}

/** The settings in a YAML file, with each `${NAME}` or `${NAME:-default}` in a value replaced. */
export function readYamlFile(file: string, variable: (name: string) => string | undefined): Record<string, unknown> {
  const { isPair, isScalar, visit } = loadYaml();
  const refuse = refuserOf(file);
  const document = readYamlDocument(file);
  const lookUp = (_reference: string, name: string, fallback?: string) => {
    const found = variable(name) ?? fallback;
    if (found === undefined) throw refuse(`it uses the variable ${name}, which is not set`);
    return found;
  };
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document)) throw refuse(`*${alias.source} names no anchor. If it is text, put it in quotes`);
    },
    // A key with no value is a setting left out. Only a budget gives a written null a meaning.
    Pair(_key, { value }, ancestors) {
      if (value !== null && !(isScalar(value) && value.value === null)) return undefined;
      const isBudget = String(ancestors.findLast(isPair)?.key) === 'budgets';
      return isBudget && value?.source ? undefined : visit.REMOVE;
    },
    Scalar(key, scalar) {
      if (key !== 'key' && typeof scalar.value === 'string') scalar.value = scalar.value.replace(REFERENCE, lookUp);
    },
  });
  const settings = document.toJS() ?? {};
  if (!isObject(settings)) throw refuse('it must hold settings, each as "name: value"');
  return settings;
}

function readText(file: string, refuse: (why: string) => TurnpikeError): string {
  try {
    const bytes = readFileSync(file);
    return decodeText(bytes);
  } catch (error) {
    if (error instanceof FileProblem) throw refuse('it is not UTF-8 text. Save it as UTF-8');
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw refuse('there is no such file');
    if (code === 'EISDIR') throw refuse('it is a folder, which Docker makes when a file to mount is missing');
    throw refuse(`it cannot be read (${code})`);
  }
}
