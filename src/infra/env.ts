export type Env = Record<string, string | undefined>;

/** A variable's value without the spaces or quotes that env files leave around it. Blank counts as unset. */
export function readVariable(env: Env, name: string): string | undefined {
  const value = env[name]?.trim().replace(/^(["'])\s*(.*?)\s*\1$/s, '$2') || undefined;
  // A Kubernetes service named "turnpike" sets TURNPIKE_PORT to its own address.
  return name.endsWith('_PORT') && /^(tcp|udp):\/\//.test(value ?? '') ? undefined : value;
}
