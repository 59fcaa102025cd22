// Cuts an OpenAPI schema down to what a model needs. Every cut only allows more, and the API has the last word.
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { itemsOf, mapMembers } from '../../util/json-schema.ts';
import { UnusableTool } from '../schema/findings.ts';
import { standardForm } from '../schema/standard-form.ts';
import { follow, membersOf, targetIn, textOf } from './document.ts';
import { shortProse } from './prose.ts';

interface Detail {
  /** The levels of properties that are written out. A tool's arguments are level 1. */
  levels: number;
  /** The levels that keep their descriptions, and long lists of choices. */
  describedLevels: number;
  descriptionChars: number;
  /** Past this size the next, plainer one is tried. */
  maxChars: number;
}

const TARGET_CHARS = 16_000;
const DETAILS: Detail[] = [
  { levels: 10, describedLevels: 10, descriptionChars: 300, maxChars: TARGET_CHARS },
  { levels: 8, describedLevels: 2, descriptionChars: 160, maxChars: TARGET_CHARS },
  { levels: 4, describedLevels: 2, descriptionChars: 120, maxChars: TARGET_CHARS },
  { levels: 3, describedLevels: 2, descriptionChars: 80, maxChars: 2 * TARGET_CHARS },
  { levels: 2, describedLevels: 1, descriptionChars: 80, maxChars: 6 * TARGET_CHARS },
];
/** About what a subschema takes as JSON before its texts. */
const NODE_CHARS = 24;
const MAX_NESTING = 24;
const SHORT_ENUM = 12;
const KEPT = new Set(
  (
    'title type enum const default format pattern minimum maximum exclusiveMinimum exclusiveMaximum ' +
    'minLength maxLength minItems maxItems nullable x-currency'
  ).split(' '),
);
const NUMBER_FORMAT = /^(u?int\d*|float|double)$/;

const FILE: JsonObject = {
  description: 'A text file: its content alone, or with its name.',
  anyOf: [
    { type: 'string' },
    {
      type: 'object',
      properties: { filename: { type: 'string' }, content: { type: 'string' } },
      required: ['filename', 'content'],
    },
  ],
};

export const isFile = ({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean =>
  type === 'file' || format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined);

const TOO_LARGE = Symbol('too large');
const ignoreRepair = () => {};

/** A tool's input schema with no references, as detailed as its size allows. Throws `UnusableTool`. */
export function inputSchemaOf(document: JsonObject, root: JsonObject, hasFiles: boolean): JsonObject {
  for (const detail of DETAILS) {
    try {
      return writeOut(document, root, hasFiles, detail);
    } catch (error) {
      if (error !== TOO_LARGE) throw error;
    }
  }
  throw new UnusableTool('schema_too_large', 'Even the top level of its arguments is too large. Split the operation.');
}

function writeOut(document: JsonObject, root: JsonObject, hasFiles: boolean, detail: Detail): JsonObject {
  let chars = 0;
  /** The references that lead to the schema being written. */
  const open: string[] = [];

  function spend(more: number): void {
    chars += more;
    if (chars > detail.maxChars) throw TOO_LARGE;
  }

  /** `siblings` are the schemas that apply to the same value as this one, and hold it. */
  function convert(given: Json | undefined, level: number, nesting: number, siblings: Json[] = []): JsonObject {
    spend(NODE_CHARS);
    if (!isObject(given) || nesting > MAX_NESTING) return {};
    if (typeof given.$ref === 'string') return convertReference(given, level, nesting, siblings);
    if (hasFiles && level > 1 && isFile(given)) return FILE;

    const schema = ownKeywords(given, level);
    const { properties, additionalProperties, items, allOf, anyOf, oneOf } = given;
    const joined = [given, ...siblings];
    // `readOnly` is for a body's members, though a shared schema can carry it into a parameter.
    const members = level > 0 && (properties || given.required) ? propertiesIn(document, { allOf: joined }) : {};
    const isSetByServer = (name: Json) => follow(document, members[textOf(name)]).readOnly === true;
    const required = Array.isArray(given.required) ? given.required.filter((name) => !isSetByServer(name)) : [];

    if (isObject(properties)) {
      schema.type ??= 'object';
      const writable = Object.entries(properties).filter(([name]) => !isSetByServer(name));
      for (const [name, property] of writable) if (membersOf(property).required === true) required.push(name);
      if (level < detail.levels) {
        spend(writable.reduce((sum, [name]) => sum + name.length, 0));
        schema.properties = Object.fromEntries(
          writable.map(([name, property]) => [name, convert(property, level + 1, nesting + 1)]),
        );
        // Beside `allOf`, it would refuse the properties of the other parts.
        if (
          additionalProperties === false &&
          siblings.length === 0 &&
          !(allOf ?? anyOf ?? oneOf ?? given.patternProperties)
        ) {
          schema.additionalProperties = false;
        }
      }
    }
    if (required.length > 0) schema.required = [...new Set(required)];
    if (isObject(additionalProperties) && level < detail.levels) {
      schema.additionalProperties = convert(additionalProperties, level + 1, nesting + 1);
    }
    if (isObject(items)) schema.items = convert(items, level, nesting + 1);
    const inPlace = (parts: Json[]) => parts.map((part) => convert(part, level, nesting + 1, joined));
    if (Array.isArray(allOf) && allOf.length > 0) schema.allOf = inPlace(allOf);
    // The alternatives of real documents overlap, and more so once they are cut, so one match is enough.
    const alternatives = anyOf ?? oneOf;
    if (Array.isArray(alternatives) && alternatives.length > 0) {
      schema.anyOf = alternatives.map((part) => convert(part, level, nesting + 1, properties ? joined : siblings));
    }
    return standardForm(schema, ignoreRepair);
  }

  function convertReference({ $ref, ...beside }: JsonObject, level: number, nesting: number, siblings: Json[]) {
    const reference = $ref as string;
    const target = membersOf(targetIn(document, reference));
    if (open.includes(reference)) {
      const description = `Another ${reference.split('/').at(-1)}, shaped like the one that holds it.`;
      return standardForm(
        { description, type: target.type ?? null, nullable: beside.nullable ?? target.nullable ?? null },
        ignoreRepair,
      );
    }
    open.push(reference);
    const schema = convert({ ...target, ...beside }, level, nesting + 1, siblings);
    open.pop();
    return schema;
  }

  function ownKeywords(given: JsonObject, level: number): JsonObject {
    const isDescribed = level <= detail.describedLevels;
    const schema: JsonObject = {};
    const description = isDescribed && shortProse(given.description, detail.descriptionChars);
    if (description) schema.description = description;
    for (const keyword in given)
      if (KEPT.has(keyword) && given[keyword] !== null) schema[keyword] = given[keyword] as Json;
    if (!isDescribed) delete schema.title;
    if (given['x-nullable'] === true) schema.nullable = true;
    if (schema.type === 'file') schema.type = 'string';
    if (NUMBER_FORMAT.test(textOf(schema.format))) delete schema.format;
    if (!isDescribed && itemsOf(schema.enum).length > SHORT_ENUM) delete schema.enum;
    // Swagger's generators often put the choices of a list's items on the list.
    if (schema.type === 'array') delete schema.enum;
    spend(JSON.stringify(schema).length);
    return schema;
  }

  return convert(root, 0, 0);
}

/** A schema's own properties, and those of the schemas that it is joined with. They are not followed. */
export function propertiesIn(document: JsonObject, given: Json | undefined, joinedBy = ['allOf']): JsonObject {
  const parts = new Set([follow(document, given)]);
  for (const part of parts) {
    for (const next of joinedBy.flatMap((keyword) => itemsOf(part[keyword]))) parts.add(follow(document, next));
  }
  return Object.assign({}, ...[...parts].reverse().map(({ properties }) => membersOf(properties)));
}

/** The names and types at the top of a response, or of its items, from which a script can be written. */
export function outlineOf(document: JsonObject, given: Json | undefined): JsonObject {
  function outline(schema: JsonObject): JsonObject {
    const members = propertiesIn(document, schema);
    if (Object.keys(members).length === 0) return { type: schema.type ?? null };
    return { properties: mapMembers(members, (member) => ({ type: follow(document, member).type ?? null })) };
  }
  const schema = follow(document, given);
  return schema.items ? { items: outline(follow(document, schema.items)) } : outline(schema);
}
