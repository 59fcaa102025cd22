import { delimiter, resolve } from 'node:path';

export const inInterop = (path) => resolve(import.meta.dirname, '..', path);
export const inExamples = (path) => inInterop(`../examples/${path}`);

export const VENV = inInterop('.build/python');
export const PYTHON = `${VENV}/bin/python`;
export const GO_APP = inInterop('.build/app-go');
/** Puts first the conformance suite and the Node that it needs. */
export const SUITE_PATH = [inInterop('node_modules/.bin'), process.env.PATH].join(delimiter);
export const LLAMA = inInterop('.build/llama');
export const LLAMA_SERVER = `${LLAMA}/bin/llama-server`;
export const GITEA = inInterop('.build/gitea');
export const CONVERTER = inInterop('.build/converter');
export const SMALL_MODEL = `${CONVERTER}/smollm2.gguf`;
