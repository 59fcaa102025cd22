import { defineAppElement } from './element.ts';

// This module may be imported during server-side rendering, or loaded twice by a page.
if (globalThis.customElements && !customElements.get('turnpike-app')) defineAppElement();
