import { DOMParser, type Document, type Element } from '@xmldom/xmldom';

export function parse(xml: string): Document {
  return new DOMParser({ onError() {} }).parseFromString(xml.replace(/^\ufeff/, ''), 'text/xml');
}

export function childrenOf(parent: Element, name?: string): Element[] {
  return Array.from(parent.children).filter(({ localName }) => name === undefined || localName === name);
}

export const elements = (within: Element, name: string): Element[] =>
  Array.from(within.getElementsByTagNameNS('*', name));
