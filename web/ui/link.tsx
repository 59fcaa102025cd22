import type { ComponentChildren } from 'preact';

const PROTOCOLS = ['https:', 'http:', 'mailto:', 'tel:'];

/** A link to an untrusted URL. One with an unsafe protocol, such as `javascript:`, is shown as plain text. */
export function Link({ href, children, ...props }: { href: string; class?: string; children: ComponentChildren }) {
  const url = URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI) : undefined;
  if (!url || !PROTOCOLS.includes(url.protocol)) return children;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer" {...props}>
      {children}
    </a>
  );
}
