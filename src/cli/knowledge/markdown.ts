import { parseDocument } from 'yaml';
import { sectionsOf } from '../../tools/knowledge/sections.ts';
import { isObject, type JsonObject } from '../../util/json.ts';
import type { Content } from './content.ts';

const FRONT_MATTER = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** Code is matched too, so that a comment in it stays. */
const CODE_OR_COMMENT = /^ *```[\s\S]*?^ *```|`[^`\n]*`|<!--[\s\S]*?(?:-->|$(?![\s\S]))/gm;

function splitFrontMatter(source: string): { fields: JsonObject; body: string } {
  const [whole = '', yaml = ''] = FRONT_MATTER.exec(source) ?? [];
  const document = parseDocument(yaml);
  // It may say that this is a draft, so it cannot be passed over.
  if (document.errors[0])
    throw new Error(`Its front matter is not valid YAML: ${document.errors[0].message.split('\n')[0]}`);
  const fields = document.toJS() ?? {};
  return isObject(fields) ? { fields, body: source.slice(whole.length) } : { fields: {}, body: source };
}

/** Reads the front matter that site generators use, and leaves out what they do not publish: drafts and comments. */
export function readMarkdown(source: string): Content | undefined {
  const { fields, body } = splitFrontMatter(source);
  if (fields.draft === true || fields.published === false) return undefined;
  const text = body.replace(CODE_OR_COMMENT, (match) => (match.startsWith('<') ? '' : match));
  const sections = [...sectionsOf(text)];
  if (sections.every((section) => !section.text)) return undefined;
  const first = sections[1]?.headings[0];
  const heading = first && (first.level === 1 || !sections[0]?.text) ? first.text : undefined;
  const link = [fields.url, fields.permalink, fields.slug].find((value) => typeof value === 'string');
  return { text, title: fields.title ? String(fields.title) : heading, link };
}
