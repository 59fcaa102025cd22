import controls from './controls.css?inline';
import text from './text.css?inline';
import theme from './theme.css?inline';

/** The shared styles plus a page's own, for `adoptedStyleSheets`, which no Content-Security-Policy blocks. */
export function styleSheet(...own: string[]): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync([theme, controls, text, ...own].join(''));
  return sheet;
}
