import type { Json, JsonObject } from '../../src/util/json.ts';

/** The value if it is an object or a list, and otherwise one with no fields. */
export const asObject = (value: Json | undefined): JsonObject => (typeof value === 'object' ? Object(value) : {});
