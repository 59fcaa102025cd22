import { defineAppElement } from './element.ts';

// A server that renders the host's pages imports this too, and a page may load it twice.
if (globalThis.customElements && !customElements.get('turnpike-app')) defineAppElement();
