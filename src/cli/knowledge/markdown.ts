import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { sectionsOf } from '../../tools/knowledge/sections.ts';
import { isObject, type JsonObject } from '../../util/json.ts';
import type { Content } from './content.ts';

/** YAML between `---`, or Hugo's TOML between `+++`. */
const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n((?:.*\n)*?)\1[ \t]*(?:\n|$)/;
/** The comments of HTML, MDX and Liquid. */
const COMMENT = /<!--[\s\S]*?(?:-->|$(?![\s\S]))|\{\/\*[\s\S]*?\*\/\}|\{%-? *comment *-?%\}[\s\S]*?endcomment *-?%\}/;
/** Code is matched too, so that a comment in it stays. */
const CODE_OR_COMMENT = new RegExp(`(${/^ *```[\s\S]*?^ *```|`[^`\n]*`/.source})|${COMMENT.source}`, 'gm');

function splitFrontMatter(source: string): { fields: JsonObject; body: string } {
  const [whole = '', fence, matter = ''] = FRONT_MATTER.exec(source) ?? [];
  try {
    const fields = (fence === '+++' ? parseToml(matter) : parseYaml(matter, { logLevel: 'error' })) ?? {};
    return isObject(fields) ? { fields, body: source.slice(whole.length) } : { fields: {}, body: source };
  } catch (error) {
    // It may say that this is a draft, so it cannot be passed over.
    throw new Error(`Its front matter cannot be read: ${(error as Error).message.split('\n')[0]}`);
  }
}

/** Reads the front matter that site generators use, and leaves out what they do not publish: drafts and comments. */
export function readMarkdown(source: string): Content | undefined {
  const { fields, body } = splitFrontMatter(source);
  if (fields.draft === true || fields.published === false) return undefined;
  const text = body.replace(CODE_OR_COMMENT, '$1');
  const sections = [...sectionsOf(text)];
  if (sections.every((section) => !section.text)) return undefined;
  const first = sections[1]?.headings[0];
  const heading = first && (first.level === 1 || !sections[0]?.text) ? first.text : undefined;
  const link = [fields.url, fields.permalink, fields.slug].find((value) => typeof value === 'string');
  return { text, title: fields.title ? String(fields.title) : heading, link };
}
