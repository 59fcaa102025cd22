import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import {
  appliedBy,
  childrenOf,
  type Edge,
  isApplied,
  itemsOf,
  mapChildren,
  memberOf,
  reachable,
  targetOf,
} from '../../util/json-schema.ts';
import { patternsOf, uncheckedPatterns } from './patterns.ts';

const COPIED = new Set(
  `type required dependentRequired enum const pattern uniqueItems multipleOf minimum maximum exclusiveMinimum
  exclusiveMaximum minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties`.split(
    /\s+/,
  ),
);
const STEPS_PER_SUBSCHEMA = 4;

/**
 * The schema that the validator compiles. It keeps only the keywords that constrain a value, numbers the references,
 * and gives each subschema a `steps` keyword with the cost of applying it.
 */
export function toValidatorSchema(root: JsonObject): JsonObject {
  const subschemas = reachable([root], childrenOf);
  const unchecked = uncheckedPatterns(subschemas);
  const lenient = lenientAmong(subschemas, root, unchecked);
  const targets = new Map<Json, number>([[root, 0]]);

  function convert(schema: Json): Json {
    if (!isObject(schema)) return schema;
    const kept = Object.entries(schema).filter(([keyword]) => COPIED.has(keyword) || isApplied(keyword));
    const result: JsonObject = { steps: stepsOf(schema), ...mapChildren(Object.fromEntries(kept), convert) };
    const target = targetOf(schema, root);
    if (target !== undefined) {
      if (!targets.has(target)) targets.set(target, targets.size);
      result.$ref = `#/$defs/${targets.get(target)}`;
    }
    if (lenient.has(schema)) loosen(result, schema, lenient, unchecked);
    matchProtoByPattern(result);
    return result;
  }

  const $defs: JsonObject = {};
  for (const [target, number] of targets) $defs[number] = convert(target);
  return { $ref: '#/$defs/0', $defs };
}

/** Ajv ignores a property named `__proto__`, so match it with a pattern. */
function matchProtoByPattern(result: JsonObject): void {
  const schema = memberOf(result.properties, '__proto__');
  if (schema === undefined || !isObject(result.properties)) return;
  Reflect.deleteProperty(result.properties, '__proto__');
  result.patternProperties = Object.assign({ '^__proto__$': schema }, result.patternProperties);
}

function stepsOf(schema: JsonObject): number {
  const lists = [schema.required, ...itemsOf(schema.dependentRequired)];
  return STEPS_PER_SUBSCHEMA * (childrenOf(schema).length + lists.length + lists.flatMap(itemsOf).length);
}

/** The subschemas that accept more than their author meant, through a format or pattern that is not checked. */
function lenientAmong(subschemas: JsonObject[], root: JsonObject, unchecked: Map<string, string>): Set<Json> {
  const parents = new Map<Json, Edge[]>(subschemas.map((schema) => [schema, []]));
  for (const parent of subschemas) {
    for (const { keyword, schema } of appliedBy(parent, root)) parents.get(schema)?.push({ keyword, schema: parent });
  }
  const sources = subschemas.filter(
    (schema) => 'format' in schema || patternsOf(schema).some((pattern) => unchecked.has(pattern)),
  );
  return new Set(reachable(sources, (schema) => parents.get(schema) ?? []));
}

/** Removes unchecked patterns, and keywords such as `not` under which a lenient subschema rejects valid values. */
function loosen(result: JsonObject, schema: JsonObject, lenient: Set<Json>, unchecked: Map<string, string>): void {
  const isLenient = (part: Json | undefined) => part !== undefined && lenient.has(part);
  if (typeof schema.pattern === 'string' && unchecked.has(schema.pattern)) delete result.pattern;
  if (isObject(result.patternProperties)) {
    for (const pattern of Object.keys(result.patternProperties).filter((key) => unchecked.has(key))) {
      delete result.patternProperties[pattern];
      delete result.additionalProperties;
    }
  }
  if (isLenient(schema.not)) delete result.not;
  if (isLenient(schema.contains)) delete result.maxContains;
  if (isLenient(schema.if)) for (const keyword of ['if', 'then', 'else']) delete result[keyword];
  if (itemsOf(schema.oneOf).some(isLenient)) {
    result.allOf = [...itemsOf(result.allOf), { anyOf: itemsOf(result.oneOf) }];
    delete result.oneOf;
  }
  if (unchecked.size > 0 || isLenient(schema.if)) {
    delete result.unevaluatedProperties;
    delete result.unevaluatedItems;
  }
}
