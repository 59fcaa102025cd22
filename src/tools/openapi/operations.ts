import { isObject, type JsonObject, sha256 } from '../../util/json.ts';
import { itemsOf } from '../../util/json-schema.ts';
import { cut } from '../../util/text.ts';
import { UnusableTool } from '../schema/findings.ts';
import { follow, membersOf, textOf } from './document.ts';
import { fitsParts } from './wildcards.ts';

const METHODS = new Set(['get', 'head', 'post', 'put', 'patch', 'delete']);
const ID_CHARS = 200;

/** An operation as the document has it. */
export interface Operation {
  /** Its operation id, or a name made from its method and path. No two are equal. */
  name: string;
  method: string;
  path: string;
  tags: string[];
  spec: JsonObject;
  /** What it shares with the other operations of its path. */
  pathItem: JsonObject;
}

/** Every operation in the document. A path whose reference is broken is told to `onDropped`. */
export function operationsOf(document: JsonObject, onDropped: (name: string, why: UnusableTool) => void): Operation[] {
  const operations: Operation[] = [];
  for (const [path, given] of Object.entries(membersOf(document.paths))) {
    try {
      const pathItem = path.startsWith('x-') ? {} : follow(document, given);
      for (const [method, spec] of Object.entries(pathItem)) {
        if (!METHODS.has(method.toLowerCase()) || !isObject(spec)) continue;
        const name = textOf(spec.operationId).trim() || nameFrom(method, path);
        const tags = itemsOf(spec.tags).map(String);
        operations.push({ name: cut(name, ID_CHARS), method: method.toUpperCase(), path, tags, spec, pathItem });
      }
    } catch (error) {
      if (!(error instanceof UnusableTool)) throw error;
      onDropped(path, error);
    }
  }
  // All of the equal names change, so that a grant for one never passes to another when the document is reordered.
  renameEqual(operations, ({ method, path }) => cut(nameFrom(method, path), ID_CHARS));
  renameEqual(operations, ({ method, path }) => sha256(`${method} ${path}`).replace(/\W/g, '').slice(0, 6));
  return operations;
}

/** `GET /tickets/{id}` becomes `get_tickets_by_id`. */
function nameFrom(method: string, path: string): string {
  return [method.toLowerCase(), ...(path.replaceAll('{', ' by ').match(/[A-Za-z0-9]+/g) ?? [])].join('_');
}

function renameEqual(operations: Operation[], suffixOf: (operation: Operation) => string): void {
  const counts = new Map<string, number>();
  for (const { name } of operations) counts.set(name, (counts.get(name) ?? 0) + 1);
  for (const operation of operations) {
    const suffix = counts.get(operation.name) === 1 ? operation.name : suffixOf(operation);
    if (suffix !== operation.name) operation.name += `_${suffix}`;
  }
}

/** Whether a pattern of the configuration covers an operation. Case, a last slash and the base path make no difference. */
export function isCoveredBy(pattern: string, { name, method, path, tags, spec }: Operation, basePath: string): boolean {
  const parts = pattern.toLowerCase().split('*');
  const bare = path.replace(/\/$/, '');
  const paths = [bare, `${bare}/`].flatMap((one) => [one, basePath + one]);
  const labels = [name, textOf(spec.operationId), ...tags, ...paths, ...paths.map((one) => `${method} ${one}`)];
  const asNamed = name.replace(/[^\w-]/g, '_');
  return [...labels, asNamed].some((label) => fitsParts(parts, label.toLowerCase()));
}
