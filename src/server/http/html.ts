import { hash } from 'node:crypto';

export const escapeHtml = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Markup that is safe to put in a page as it is. */
export interface Html {
  readonly markup: string;
}

type Part = Html | string | false | undefined | readonly Part[];

function render(part: Part): string {
  if (!part) return '';
  if (typeof part === 'string') return escapeHtml(part);
  return 'markup' in part ? part.markup : part.map(render).join('');
}

/** A template in which every string is text. Quote each attribute. */
export function html(literals: TemplateStringsArray, ...parts: Part[]): Html {
  return { markup: String.raw({ raw: literals }, ...parts.map(render)) };
}

/** How a content security policy names an inline style. */
export const policyHash = (content: string): string => `sha256-${hash('sha256', content, 'base64')}`;
