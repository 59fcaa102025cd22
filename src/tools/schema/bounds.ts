import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { appliedBy, type Edge, isInPlace, usesUnevaluated } from '../../util/json-schema.ts';
import { UnusableTool } from './findings.ts';

/** The compiler recurses once for each level, through references too. */
const MAX_LEVELS = 256;
/** The compiled code nests once for each property or alternative. */
const MAX_WIDTH = 1_000;
const MAX_EXPANDED_SUBSCHEMAS = 100_000;
/** With `unevaluatedProperties`, the compiled code may name every property at every place that combines schemas. */
const MAX_TRACKED_PROPERTIES = 15_000;
const CHARS_PER_PROPERTY = 64;

interface Extent {
  /** The number of subschemas, with references inlined. */
  size: number;
  /** The most siblings along any one path down, stopping at references. */
  width: number;
  recursive: boolean;
}

/**
 * Refuses a schema that is too costly to compile, or to apply to even a small value. The cost of recursion depends on
 * the value, so each validation's `Budget` bounds that.
 */
export function checkBounds(root: JsonObject, subschemas: readonly JsonObject[]): void {
  const edges = new Map<Json, Edge[]>(subschemas.map((schema) => [schema, appliedBy(schema, root)]));
  const measureWhole = measurer((schema) => edges.get(schema) ?? []);
  const measureInPlace = measurer((schema) => edges.get(schema)?.filter(isInPlace) ?? []);
  for (const schema of subschemas) {
    measureWhole(schema);
    if (measureInPlace(schema).recursive) {
      throw new UnusableTool(
        'schema_ref_cycle',
        'References in the input schema go round in a circle. Let a schema refer to itself only from a property or an item.',
      );
    }
  }
  if (subschemas.some(usesUnevaluated)) checkTracking(subschemas, [...edges.values()].flat());
}

function checkTracking(subschemas: readonly JsonObject[], edges: readonly Edge[]): void {
  const names = subschemas.flatMap((schema) => Object.keys(schema.properties ?? {}));
  const properties = Math.max(names.length, names.join('').length / CHARS_PER_PROPERTY);
  if (properties * edges.filter(isInPlace).length <= MAX_TRACKED_PROPERTIES) return;
  throw new UnusableTool(
    'schema_too_complex',
    'The input schema combines too many properties for "unevaluatedProperties" or "unevaluatedItems". ' +
      'Use "additionalProperties" and "items".',
  );
}

function measurer(edgesOf: (schema: JsonObject) => Edge[]): (schema: Json) => Extent {
  const extents = new Map<JsonObject, Extent>();

  return function measure(schema: Json, level = 1): Extent {
    if (!isObject(schema)) return { size: 1, width: 0, recursive: false };
    const known = extents.get(schema);
    if (known) return known;
    if (level > MAX_LEVELS) {
      const message = `Through its references, the input schema is over ${MAX_LEVELS} levels deep. Flatten it.`;
      throw new UnusableTool('schema_too_deep', message);
    }

    // A placeholder: reaching this schema again while it is being measured means that it is recursive.
    extents.set(schema, { size: 1, width: 0, recursive: true });
    const edges = edgesOf(schema);
    const extent = { size: 1, width: edges.length, recursive: false };
    for (const edge of edges) {
      const { size, width, recursive } = measure(edge.schema, level + 1);
      const isReference = edge.keyword === '$ref';
      extent.size += isReference && recursive ? 1 : size;
      extent.width = Math.max(extent.width, edges.length + (isReference ? 0 : width));
      extent.recursive ||= recursive;
    }
    checkExtent(extent);
    extents.set(schema, extent);
    return extent;
  };
}

function checkExtent({ size, width }: Extent): void {
  if (size > MAX_EXPANDED_SUBSCHEMAS) {
    throw new UnusableTool(
      'schema_too_complex',
      `With its references written out, the input schema has over ${MAX_EXPANDED_SUBSCHEMAS} subschemas. Simplify it.`,
    );
  }
  if (width > MAX_WIDTH) {
    throw new UnusableTool(
      'schema_too_complex',
      `The input schema has over ${MAX_WIDTH} properties or alternatives on one path. Use "enum" for choices, or split the tool.`,
    );
  }
}
