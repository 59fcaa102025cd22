import type { ComponentChildren } from 'preact';

const PROTOCOLS = ['https:', 'http:', 'mailto:', 'tel:'];

/** A link to an address that someone else chose. One that could run script is only text. */
export function Link({ href, children, ...props }: { href: string; class?: string; children: ComponentChildren }) {
  const url = URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI) : undefined;
  if (!url || !PROTOCOLS.includes(url.protocol)) return children;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer" {...props}>
      {children}
    </a>
  );
}
