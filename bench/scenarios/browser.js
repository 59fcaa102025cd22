import { measureElement } from '../browser.js';

export const title = 'The chat element in Chromium';
/** It takes minutes by itself. */
export const onlyWhenNamed = true;
export const run = measureElement;
