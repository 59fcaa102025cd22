import { TurnpikeError } from '../util/errors.ts';
import { cut } from '../util/text.ts';
import type { Model } from './model.ts';

type Models = readonly [Model, ...Model[]];

export function isNamed({ id, aliases = [] }: { id: string; aliases?: readonly string[] }, name: string): boolean {
  return [id, ...aliases].some((known) => known.toLowerCase() === name.trim().toLowerCase());
}

/** The models that a policy names, in its order. Each name has passed `checkPolicyModels`. */
export function allowedModels(models: Models, names: readonly string[] | undefined): Models {
  if (!names) return models;
  return [...new Set(names.flatMap((name) => models.filter((model) => isNamed(model, name))))] as [Model, ...Model[]];
}

export function checkPolicyModels(models: Models, policies: Record<string, { models?: string[] }>): void {
  for (const [policy, { models: names }] of Object.entries(policies)) {
    const unknown = names?.find((name) => !models.some((model) => isNamed(model, name)));
    if (unknown === undefined) continue;
    throw new TurnpikeError('invalid_setting', `policies.${policy}.models: ${noSuchModel(models, unknown)}`);
  }
}

/** The models in failover order, with the requested one first. */
export function chooseModels(models: Models, name: string | undefined): Models {
  if (name === undefined) return models;
  const chosen = models.find((model) => isNamed(model, name));
  if (chosen) return [chosen, ...models.filter((model) => model !== chosen)];
  throw new TurnpikeError('unknown_model', noSuchModel(models, name));
}

function noSuchModel(models: Models, name: string): string {
  const known = models.map(({ id }) => id).join(', ');
  return `There is no model ${JSON.stringify(cut(name, 80))}. Choose from: ${known}.`;
}
