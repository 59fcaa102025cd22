import { measureElement } from '../browser.js';

export const title = 'The chat element in Chromium';
export const run = measureElement;
