import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { mapMembers, pointerTo, resolvePointer, SHAPES } from '../../util/json-schema.ts';
import { type Note, quote, UnusableTool } from './findings.ts';
import { type Repair, readType, standardForm } from './standard-form.ts';

/** Each subschema takes about a tenth of a millisecond to compile. */
const MAX_SUBSCHEMAS = 3_000;
/** The compiled code repeats the path of each subschema several times. */
const MAX_POINTER_CHARS = 400_000;
const DIALECTS =
  /^https?:\/\/(json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema|spec\.openapis\.org\/oas\/3\.1\/dialect\/base)#?$/;
const ID_KEYWORDS = ['$id', 'id'];
const ANCHOR_KEYWORDS = ['$anchor', '$dynamicAnchor'];
const REF_KEYWORDS = ['$ref', '$dynamicRef', '$recursiveRef'];
const META_KEYWORDS = ['$schema', '$vocabulary', '$async', '$recursiveAnchor', ...ID_KEYWORDS, ...ANCHOR_KEYWORDS];

interface Reference {
  holder: JsonObject;
  text: string;
  /** The nearest enclosing schema with an `$id`, as given. */
  resource: Json;
}

/**
 * Rewrites a schema of any known dialect as JSON Schema 2020-12 without ids or anchors. Every reference becomes a
 * pointer from the root to a subschema. Throws `UnusableTool`.
 */
export function normalize(given: JsonObject, maxBytes: number, note: Note): JsonObject {
  const visited = new Map<Json, { pointer: string; schema: Json }>();
  const byIdOrAnchor = new Map<string, Json>();
  const references: Reference[] = [];
  const repairs = new Set<string>();
  let subschemas = 0;
  let pointerChars = 0;

  const repairAt = (pointer: string): Repair => {
    return (what) => {
      if (!repairs.has(what)) note('schema_repaired', `${what} (first at ${quote(pointer)}).`);
      repairs.add(what);
    };
  };

  function visit(value: Json, pointer: string, resource: Json): Json {
    pointerChars += pointer.length;
    checkSize(++subschemas, pointerChars);
    const schema = isObject(value) ? visitObject(value, pointer, resource) : readShorthand(value, pointer, repairAt);
    if (!visited.has(value)) visited.set(value, { pointer, schema });
    return schema;
  }

  function visitObject(value: JsonObject, pointer: string, outer: Json): JsonObject {
    checkMetaKeywords(value);
    const [id] = textsOf(value, ID_KEYWORDS);
    if (id) byIdOrAnchor.set(id.replace(/#$/, ''), value);
    for (const anchor of textsOf(value, ANCHOR_KEYWORDS)) byIdOrAnchor.set(`#${anchor}`, value);
    const resource = id && !id.startsWith('#') ? value : outer;

    const repair = repairAt(pointer);
    const schema = standardForm(value, repair);
    const [text] = textsOf(schema, REF_KEYWORDS);
    if (text === undefined && '$ref' in schema) throw invalid(schema.$ref, pointerTo(pointer, '$ref'), 'a string');
    for (const keyword of [...META_KEYWORDS, ...REF_KEYWORDS]) if (keyword in schema) delete schema[keyword];
    if (text !== undefined) references.push({ holder: schema, text, resource });

    for (const [keyword, held] of Object.entries(schema)) {
      const shape = SHAPES.get(keyword);
      if (!shape) continue;
      const at = `${pointer}/${keyword}`;
      const inside = (child: Json, key: string | number) => visit(child, pointerTo(at, key), resource);
      if (shape === 'one') schema[keyword] = visit(held, at, resource);
      else if (shape === 'map' && isObject(held)) schema[keyword] = mapMembers(held, inside);
      else if (!Array.isArray(held) || (shape === 'map' && held.length > 0)) {
        throw invalid(held, at, shape === 'map' ? 'an object of schemas' : 'a list of schemas');
      } else if (held.length > 0) schema[keyword] = held.map(inside);
      else {
        if (shape === 'map') schema[keyword] = {};
        else delete schema[keyword];
        repair(`"${keyword}" was an empty list. ${shape === 'map' ? 'Send {}' : 'Omit it'}`);
      }
    }
    return schema;
  }

  function findTarget({ text, resource }: Reference): Json {
    const [address = ''] = text.split('#', 1);
    const fragment = text.slice(address.length) || '#';
    const base = address ? byIdOrAnchor.get(address) : resource;
    if (base === undefined) {
      const message = `The reference ${quote(text)} leads outside the schema, and is never fetched. Put its target in "$defs".`;
      throw new UnusableTool('schema_ref_external', message);
    }
    const target = byIdOrAnchor.get(fragment) ?? resolvePointer(base, fragment) ?? resolvePointer(given, fragment);
    if (target !== undefined) return target;
    throw new UnusableTool('schema_ref_dangling', `The reference ${quote(text)} leads nowhere. Define its target.`);
  }

  const root = visitObject(given, '#', given);
  visited.set(given, { pointer: '#', schema: root });

  /** Copies a reference's target into `$defs` from a non-standard place, such as OpenAPI's `components`. */
  function copyToDefs(target: Json, resource: Json): { pointer: string; schema: Json } {
    const definitions = isObject(root.$defs) ? root.$defs : {};
    let name = `ref${subschemas}`;
    while (name in definitions) name += '_';
    const pointer = `#/$defs/${name}`;
    const schema = visit(target, pointer, resource);
    root.$defs = Object.assign(definitions, { [name]: schema });
    repairAt(pointer)('The target of a reference was copied into "$defs". Define it there');
    chargeGrowth(JSON.stringify(schema).length);
    return { pointer, schema };
  }

  let addedChars = 0;
  function chargeGrowth(chars: number): void {
    addedChars += chars;
    if (addedChars <= maxBytes) return;
    const message = `With its references spelled out, the input schema grows by over ${maxBytes} bytes. Refer to "$defs".`;
    throw new UnusableTool('schema_too_large', message);
  }

  for (const reference of references) {
    const target = findTarget(reference);
    const { pointer, schema } = visited.get(target) ?? copyToDefs(target, reference.resource);
    reference.holder.$ref = reference.text;
    if (resolvePointer(root, reference.text) === schema) continue;
    chargeGrowth(pointer.length);
    reference.holder.$ref = pointer;
    repairAt(pointer)('A reference was rewritten as a pointer from the root. Refer to "#/$defs/<name>"');
  }
  return root;
}

function textsOf(schema: JsonObject, keywords: readonly string[]): string[] {
  return keywords.map((keyword) => schema[keyword]).filter((value) => typeof value === 'string');
}

function checkSize(subschemas: number, pointerChars: number): void {
  if (subschemas > MAX_SUBSCHEMAS) {
    const message = `The input schema has more than ${MAX_SUBSCHEMAS} subschemas. Simplify it or split the tool.`;
    throw new UnusableTool('schema_too_complex', message);
  }
  if (pointerChars > MAX_POINTER_CHARS) {
    const message = `The paths in the input schema add up to over ${MAX_POINTER_CHARS} characters. Shorten its names or flatten it.`;
    throw new UnusableTool('schema_too_complex', message);
  }
}

function checkMetaKeywords({ $schema, $async }: JsonObject): void {
  if ($async)
    throw new UnusableTool('schema_async', 'The input schema uses "$async", which is not JSON Schema. Remove it.');
  if (!$schema || (typeof $schema === 'string' && DIALECTS.test($schema.trim()))) return;
  const message = `The dialect ${quote($schema)} is unknown. Use JSON Schema 2020-12, 2019-09 or draft-04 to draft-07.`;
  throw new UnusableTool('schema_dialect_unknown', message);
}

/** Reads a value that is not an object where a schema belongs, such as `true` or `"string"`. */
function readShorthand(value: Json, pointer: string, repairAt: (pointer: string) => Repair): Json {
  if (typeof value === 'boolean') return value;
  repairAt(pointer)('A null, [] or string stood in place of a schema. Send an object, such as {} or {"type":"string"}');
  if (value === null || (Array.isArray(value) && value.length === 0)) return {};
  if (value === 'true' || value === 'false') return value === 'true';
  const type = typeof value === 'string' && readType(value);
  if (type) return { type };
  throw invalid(value, pointer, 'a schema');
}

function invalid(found: Json | undefined, pointer: string, expected: string): UnusableTool {
  return new UnusableTool(
    'schema_invalid',
    `The input schema has ${quote(found)} at ${quote(pointer)}. Put ${expected} there.`,
  );
}
