import type { ErrorObject } from 'ajv';
import { keysOfPointer } from '../../util/json-schema.ts';
import { oneLine } from '../../util/text.ts';
import { quote } from './findings.ts';
import { typeOf } from './rewrite.ts';

const ERRORS_READ = 200;
const ALTERNATIVES_SHOWN = 4;
const CHOICES_SHOWN = 20;
const MAX_CHARS = 400;
/** Errors of these keywords only repeat that a subschema failed. */
const SUMMARIES = new Set(['anyOf', 'oneOf', 'if', 'propertyNames']);

/** Validation stops at the first fault, so several errors are the ways in which a union's branches failed. */
export function explain(errors: readonly ErrorObject[], nameOf = describePath): string {
  const last = errors.slice(-ERRORS_READ);
  const specific = last.filter(({ keyword, params }) => !SUMMARIES.has(keyword) || params.passingSchemas);
  const faults = (specific.length > 0 ? specific : last).map(describe);
  const depth = Math.max(...faults.map(({ path }) => path.length));
  // The model most likely meant the branch that failed deepest, unless a `const` discriminator ruled it out.
  const likely = faults
    .filter(({ path }) => path.length === depth)
    .sort((a, b) => Number(a.isDiscriminator) - Number(b.isDiscriminator));
  const sentences = new Set(likely.map(({ path, problem }) => oneLine(`${nameOf(path)} ${problem}`, MAX_CHARS)));
  return [...sentences].slice(0, ALTERNATIVES_SHOWN).join(', or ');
}

/** Such as `"lines[0].sku"`. */
export function describePath(path: readonly string[]): string {
  if (path.length === 0) return 'the arguments';
  return quote(path.reduce((text, key) => (/^\d+$/.test(key) ? `${text}[${key}]` : `${text}.${key}`)));
}

function describe(error: ErrorObject): { path: string[]; problem: string; isDiscriminator: boolean } {
  const { params, instancePath, propertyName, keyword } = error;
  const member = params.missingProperty ?? params.additionalProperty ?? params.unevaluatedProperty ?? propertyName;
  return {
    path: [...keysOfPointer(instancePath), ...(member === undefined ? [] : [member])],
    problem: `${propertyName === undefined ? '' : 'has a name that '}${problemOf(error)}`,
    isDiscriminator: keyword === 'const',
  };
}

function problemOf({ keyword, params, message, schema, parentSchema, data }: ErrorObject): string {
  switch (keyword) {
    case 'required':
      return 'is required';
    case 'dependentRequired':
      return `must have the members that go together, as in ${quote(schema)}`;
    case 'additionalProperties':
    case 'unevaluatedProperties': {
      const known = Object.keys(parentSchema?.properties ?? {});
      return known.length > 0 ? `is not allowed (known: ${choices(known)})` : 'is not allowed';
    }
    case 'false schema':
    case 'not':
      return 'must not be given like this';
    case 'type':
      return `must be ${[params.type].flat().join(' or ')} (found ${typeOf(data)})`;
    case 'const':
      return `must be ${quote(schema)}`;
    case 'enum':
      return `must be one of ${choices([schema].flat())}`;
    case 'uniqueItems':
      return 'must not hold the same item twice';
    default:
      return message?.replace('NOT', 'not') ?? 'is not valid';
  }
}

function choices(values: readonly unknown[]): string {
  return values.slice(0, CHOICES_SHOWN).map(quote).join(', ') + (values.length > CHOICES_SHOWN ? ', …' : '');
}
