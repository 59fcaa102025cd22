// Finds the parts of an Office file, which is a ZIP archive of XML.
import { posix } from 'node:path';
import type { Element } from '@xmldom/xmldom';
import type JSZip from 'jszip';
import { elements, parse } from './xml.ts';

export async function partOf(zip: JSZip, path: string): Promise<Element> {
  return parse((await zip.file(path)?.async('string')) ?? '<none/>').documentElement as Element;
}

export interface Relation {
  id: string | null;
  /** The last word of its type, such as `notesSlide`. */
  type: string;
  path: string;
}

export async function relationsOf(zip: JSZip, path: string): Promise<Relation[]> {
  const { dir, base } = posix.parse(path);
  return elements(await partOf(zip, `${dir}/_rels/${base}.rels`), 'Relationship').map((relation) => ({
    id: relation.getAttribute('Id'),
    type: posix.basename(relation.getAttribute('Type') ?? ''),
    path: posix.resolve('/', dir, relation.getAttribute('Target') ?? '').slice(1),
  }));
}

/** The path of the part that an element refers to. */
export function targetOf(element: Element, relations: Relation[]): string {
  const id = Array.from(element.attributes).find(({ localName, prefix }) => localName === 'id' && prefix)?.value;
  return relations.find((relation) => relation.id === id)?.path ?? '';
}
