import { readdirSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { z } from 'zod';
import { type Case, caseSchema } from '../../platform/evals/case.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject, type JsonObject, nestsDeeperThan } from '../../util/json.ts';
import { explainSetting } from '../../util/spelling.ts';
import { parseOrRefuse } from '../../util/validation.ts';
import { readCaseYaml } from './case-yaml.ts';

export interface FiledCase extends Case {
  file: string;
}

/** Reads every case before any runs, so that a slip costs no tokens. */
export function readCases(paths: readonly string[]): FiledCase[] {
  return [...new Set(paths.flatMap(filesAt))].flatMap((file) => {
    try {
      return casesIn(file);
    } catch (error) {
      const { message } = error as Error;
      throw new TurnpikeError('invalid_setting', message.startsWith(file) ? message : `${file}: ${message}`);
    }
  });
}

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [join(path)];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /\.ya?ml$/i.test(name) && !/(^|[\\/])\./.test(name),
  );
  if (names.length === 0) throw new TurnpikeError('invalid_setting', `${path}: the folder has no YAML file`);
  return names.sort().map((name) => join(path, name));
}

/** A file is one case, or a list of `cases` beside the fields that they share. */
function casesIn(file: string): FiledCase[] {
  const content = readCaseYaml(file);
  if (!isObject(content)) throw new Error('it must hold a case, with "messages" and "expect", or a list of "cases"');
  if (nestsDeeperThan(content, 128)) throw new Error('it is nested too deeply');
  const { cases = [{}], ...shared } = content;
  if (!Array.isArray(cases) || cases.length === 0 || !cases.every(isObject)) {
    throw new Error('cases: must be a list of at least one case');
  }
  return (cases as JsonObject[]).map((own, index) => {
    const name = basename(file, extname(file)) + (cases.length > 1 ? ` ${index + 1}` : '');
    const nameOf = (path: PropertyKey[]) => z.core.toDotPath('cases' in content ? ['cases', index, ...path] : path);
    return {
      ...parseOrRefuse(caseSchema, { name, ...merge(shared, own) }, 'invalid_setting', nameOf, explainSetting),
      file,
    };
  });
}

/** A case adds to the shared lists and objects. Its own recordings come first, and its messages replace any shared. */
function merge(shared: JsonObject, own: JsonObject): JsonObject {
  const merged = { ...shared, ...own };
  for (const [key, value] of Object.entries(own)) {
    const common = shared[key];
    if (isObject(value) && isObject(common)) merged[key] = { ...common, ...value };
    else if (Array.isArray(value) && Array.isArray(common) && key !== 'messages') merged[key] = [...value, ...common];
  }
  return merged;
}
