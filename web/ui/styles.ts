import controls from './controls.css?inline';
import text from './text.css?inline';
import theme from './theme.css?inline';

/** The shared styles and a page's own, for `adoptedStyleSheets`, which no Content-Security-Policy stands against. */
export function styleSheet(...own: string[]): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync([theme, controls, text, ...own].join(''));
  return sheet;
}
