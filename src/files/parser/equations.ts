import type { Element } from '@xmldom/xmldom';
import { childrenOf } from './xml.ts';

const escaped = (text: string) => text.replace(/[{}$%#]/g, '\\$&');

/** Office Math (ECMA-376 Part 1, §22.1) as LaTeX, with its symbols left as the characters that they are. */
export function latexOf(element: Element): string {
  const all = (name?: string) => childrenOf(element, name).map(latexOf);
  const part = (name: string) => all(name).join('');
  const around = (open: string, text: string, close: string) => text && open + text + close;
  const script = (mark: string, name: string) => around(`${mark}{`, part(name), '}');
  const scripts = () => script('_', 'sub') + script('^', 'sup');
  function property(name: string, usual: string): string {
    const [given] = childrenOf(element, `${element.localName}Pr`).flatMap((list) => childrenOf(list, name));
    return escaped(given?.getAttributeNS(element.namespaceURI, 'val') ?? usual);
  }

  switch (element.localName) {
    case 't':
      return escaped(element.textContent ?? '');
    case 'f':
      return property('type', 'bar') === 'noBar'
        ? `{${part('num')} \\atop ${part('den')}}`
        : `\\frac{${part('num')}}{${part('den')}}`;
    case 'sSub':
    case 'sSup':
    case 'sSubSup':
      return `{${part('e')}}${scripts()}`;
    case 'sPre':
      return `{}${scripts()}${part('e')}`;
    case 'limLow':
      return part('e') + script('_', 'lim');
    case 'limUpp':
      return part('e') + script('^', 'lim');
    case 'nary':
      return `${property('chr', '∫')}${scripts()} ${part('e')}`;
    case 'rad':
      return `\\sqrt${around('[', part('deg'), ']')}{${part('e')}}`;
    case 'd':
      return property('begChr', '(') + all('e').join(property('sepChr', '|')) + property('endChr', ')');
    case 'func':
      return `${part('fName')} ${part('e')}`;
    case 'acc':
      return part('e') + property('chr', '\u0302');
    case 'bar':
      return `\\${property('pos', 'bot') === 'top' ? 'over' : 'under'}line{${part('e')}}`;
    case 'm':
      return `\\begin{matrix}${all('mr').join(' \\\\ ')}\\end{matrix}`;
    case 'mr':
      return all('e').join(' & ');
    case 'eqArr':
      return all('e').join(' \\\\ ');
    case 'del':
    case 'moveFrom':
      return '';
    default:
      return all().join('');
  }
}
