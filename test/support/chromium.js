import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

const folders = (process.env.PATH ?? '').split(delimiter);
const find = (names) => {
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return (process.env.CHROMIUM_PATH ? [process.env.CHROMIUM_PATH] : onPath).find(existsSync);
};

/** The browser's file, if there is one. Tests prefer the build without windows, whose pages cost a third as much. */
export const CHROMIUM = find(['chromium-headless-shell', ...NAMES]);

/** Playwright already turns the browser's background traffic off. No name resolves, so a page reaches loopback alone. */
export const launchOptions = {
  executablePath: find(NAMES) ?? CHROMIUM,
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  ],
};
