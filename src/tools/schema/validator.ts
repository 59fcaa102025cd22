import { createRequire } from 'node:module';
import type { ErrorObject, KeywordDefinition, Options } from 'ajv';
import canonicalize from 'canonicalize';
import { LRUCache } from 'lru-cache';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { childrenOf, reachable, usesUnevaluated } from '../../util/json-schema.ts';
import { Budget } from './budget.ts';
import { patternFor } from './patterns.ts';
import { toValidatorSchema } from './validator-schema.ts';

/** Gives no errors for a valid value. Throws if the budget runs out. */
export type Validator = (value: Json, budget: Budget) => ErrorObject[];
type Spend = (steps: number) => void;

const OPTIONS: Options = {
  // The schema is normalised already, and needs no meta-schema.
  meta: false,
  validateSchema: false,
  strict: false,
  logger: false,
  ownProperties: true,
  // So that 19.99 is a multiple of 0.01.
  multipleOfPrecision: 6,
  // These keep the code in proportion to the schema.
  inlineRefs: false,
  loopRequired: 8,
  verbose: true,
};

const require = createRequire(import.meta.url);

const CACHED_VALIDATORS = 512;
const CACHED_SCHEMA_CHARS = 2 * 1024 * 1024;
const validators = new LRUCache<JsonObject, Validator>({
  max: CACHED_VALIDATORS,
  maxSize: CACHED_SCHEMA_CHARS,
  sizeCalculation: (_, schema) => Math.min(JSON.stringify(schema).length, CACHED_SCHEMA_CHARS),
  memoMethod: (schema) => compileValidator(schema),
});

/** The validator of a schema that is normalised and within bounds. It is compiled on first use. */
export const validatorFor = (schema: JsonObject): Validator => validators.memo(schema);

/** Each schema gets its own Ajv instance. */
function compileValidator(schema: JsonObject): Validator {
  const { Ajv2020, _ }: typeof import('ajv/dist/2020.js') = require('ajv/dist/2020.js');
  let budget = new Budget(0);
  const spend: Spend = (steps) => budget.spend(steps);
  const ajv = new Ajv2020({ ...OPTIONS, code: { optimize: false, regExp: patternEngine(spend) } });
  // Ajv's constructor always turns on tracking of evaluated properties, which adds code for each property at each
  // reference.
  ajv.opts.unevaluated = reachable([schema], childrenOf).some(usesUnevaluated);

  for (const definition of replacedKeywords(spend)) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  // Errors count too, since Ajv copies those it holds whenever a reference adds one.
  const charge = (steps: number, errors: number, value: Json) => spend(steps + errors / 4 + breadthOf(value));
  ajv.addKeyword({
    keyword: 'steps',
    before: '$ref',
    trackErrors: true,
    code({ gen, schemaValue, errsCount, data }) {
      gen.code(_`${gen.scopeValue('func', { ref: charge })}(${schemaValue}, ${errsCount}, ${data})`);
    },
  });

  const validate = ajv.compile(toValidatorSchema(schema));
  return (value, allowed) => {
    budget = allowed;
    // Remove the errors from Ajv, so that a cached validator keeps no arguments in memory.
    return validate(value) ? [] : (validate.errors?.splice(0) ?? []);
  };
}

/** The cost of going once over a value's own characters, items or keys. */
function breadthOf(value: Json): number {
  if (typeof value === 'string') return value.length / 8;
  if (Array.isArray(value)) return value.length;
  return isObject(value) ? Object.keys(value).length * 4 : 0;
}

function patternEngine(spend: Spend) {
  const engine = (source: string) => ({
    // Ajv tells patterns apart by this.
    toString: () => source,
    test(text: string) {
      const pattern = patternFor(source);
      spend(32 + (pattern.size * (text.length + 1)) / 4);
      return pattern.test(text);
    },
  });
  return Object.assign(engine, { code: 're2' });
}

/** Ajv's versions of these keywords take quadratic time, and fail on members named `constructor` or `valueOf`. */
function replacedKeywords(spend: Spend): (KeywordDefinition & { keyword: string })[] {
  const canonical = (value: Json) => canonicalize(value) ?? '';
  function canonicalCharged(value: Json): string {
    const text = canonical(value);
    spend(4 + text.length * (typeof value === 'object' ? 4 : 0.5));
    return text;
  }
  function isAmong(values: Json[]) {
    const allowed = new Set(values.map(canonical));
    return (value: Json) => allowed.has(canonicalCharged(value));
  }
  return [
    { keyword: 'const', before: 'not', errors: false, compile: (value: Json) => isAmong([value]) },
    { keyword: 'enum', before: 'not', errors: false, compile: isAmong },
    {
      keyword: 'uniqueItems',
      type: 'array',
      errors: false,
      validate: (unique: boolean, items: Json[]) =>
        !unique || new Set(items.map(canonicalCharged)).size === items.length,
    },
    {
      keyword: 'dependentRequired',
      type: 'object',
      errors: false,
      validate: (needs: Record<string, string[]>, value: JsonObject) =>
        Object.entries(needs).every(
          ([key, names]) => !Object.hasOwn(value, key) || names.every((name) => Object.hasOwn(value, name)),
        ),
    },
  ];
}
