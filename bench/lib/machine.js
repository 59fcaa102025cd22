import { readFileSync } from 'node:fs';

/** The first and last core that a process may use. A container's need not start at zero. */
export function chooseCores() {
  if (process.platform !== 'linux') throw new Error('The benchmark pins processes to cores, for which it needs Linux.');
  const cores = /Cpus_allowed_list:(.*)/.exec(readFileSync('/proc/self/status', 'utf8'))[1].match(/\d+/g);
  if (cores.length < 2) throw new Error('The benchmark needs two cores: one for the target and one for its load.');
  return { driver: cores[0], target: cores.at(-1) };
}

export const NO_TELEMETRY = {
  DO_NOT_TRACK: '1',
  SCARF_ANALYTICS: 'false',
  COPILOTKIT_TELEMETRY_DISABLED: 'true',
  MASTRA_TELEMETRY_DISABLED: '1',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
};
