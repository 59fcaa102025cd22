import { relative } from 'node:path';
import { CHROMIUM } from './chromium.js';

/** A reporter that ends a run without a browser by saying what was left out. */
export const leftOutWithoutBrowser = {
  onTestRunEnd(modules) {
    const lines = modules.flatMap(({ moduleId, children }) => {
      const { length } = [...children.allTests()].filter(({ fullName }) => fullName.includes('(in Chromium)'));
      return length > 0 ? `  ${relative('.', moduleId)}: ${length}` : [];
    });
    if (CHROMIUM || lines.length === 0) return;
    console.log(`No Chromium was found, so the tests that need a browser were left out:\n${lines.join('\n')}`);
    console.log('To run them, install it (Debian: apt-get install chromium) or set CHROMIUM_PATH.\n');
  },
};
